//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MARK sets each word of the mask at R8 for which that at R9 has a row. The values are at SI
// and DI, of so many bytes each. eight(op, at, y) puts the answers for eight in the signs of y's lanes.
#define MARK(eight, op, size) \
	XORL CX, CX                       \
loop:                                 \
	CMPQ (R9)(CX*8), $0               \
	JEQ  next                         \
	XORL AX, AX                       \
	SIXTEEN(eight, op, 48*size, size) \
	SIXTEEN(eight, op, 32*size, size) \
	SIXTEEN(eight, op, 16*size, size) \
	SIXTEEN(eight, op, 0, size)       \
	MOVQ AX, (R8)(CX*8)               \
next:                                 \
	ADDQ $(64*size), SI               \
	ADDQ $(64*size), DI               \
	INCL CX                           \
	CMPL CX, $(const_batchSize/64)    \
	JNE  loop                         \
	VZEROUPPER

// SIXTEEN shifts that many answers into AX.
#define SIXTEEN(eight, op, at, size) \
	eight(op, at, Y0)        \
	eight(op, at+8*size, Y2) \
	VMOVMSKPS Y0, BX         \
	VMOVMSKPS Y2, DX         \
	MOVB      DX, BH         \
	SHLQ      $16, AX        \
	ORQ       BX, AX

// NARROW joins the four 64-bit answers of y and the four of Y1, in order, as the eight lanes of y.
#define NARROW(y) \
	VSHUFPS $0x88, Y1, y, y \
	VPERMQ  $0xD8, y, y

// PAIRS compares the values at SI with those at DI.
#define PAIRS(compare, at, y) \
	VMOVDQU (at)(SI), y         \
	VMOVDQU (at+32)(SI), Y1     \
	compare (at)(DI), y, y      \
	compare (at+32)(DI), Y1, Y1 \
	NARROW(y)

// func markGreaterAVX2(holds *vector.Mask, a, b int64s, asked *vector.Mask)
TEXT ·markGreaterAVX2(SB), NOSPLIT, $0-32
	MOVQ holds+0(FP), R8
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DI
	MOVQ asked+24(FP), R9
	MARK(PAIRS, VPCMPGTQ, 8)
	RET

// func markEqualAVX2(holds *vector.Mask, a, b int64s, asked *vector.Mask)
TEXT ·markEqualAVX2(SB), NOSPLIT, $0-32
	MOVQ holds+0(FP), R8
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DI
	MOVQ asked+24(FP), R9
	MARK(PAIRS, VPCMPEQQ, 8)
	RET

// MASKED compares the words at SI, masked by Y15, with Y14.
#define MASKED(compare, at, y) \
	VPAND   (at)(SI), Y15, y     \
	VPAND   (at+32)(SI), Y15, Y1 \
	compare Y14, y, y            \
	compare Y14, Y1, Y1          \
	NARROW(y)

// func markMatchingAVX2(holds *vector.Mask, words int64s, keep, want uint64, asked *vector.Mask)
TEXT ·markMatchingAVX2(SB), NOSPLIT, $0-40
	MOVQ         holds+0(FP), R8
	MOVQ         words+8(FP), SI
	VPBROADCASTQ keep+16(FP), Y15
	VPBROADCASTQ want+24(FP), Y14
	MOVQ         asked+32(FP), R9
	MARK(MASKED, VPCMPEQQ, 8)
	RET

// LIMIT compares the values at SI with Y15.
#define LIMIT(compare, at, y) \
	VMOVDQU (at)(SI), y     \
	VMOVDQU (at+32)(SI), Y1 \
	compare Y15, y, y       \
	compare Y15, Y1, Y1     \
	NARROW(y)

// func markAboveAVX2(holds *vector.Mask, a int64s, limit int64, asked *vector.Mask)
TEXT ·markAboveAVX2(SB), NOSPLIT, $0-32
	MOVQ         holds+0(FP), R8
	MOVQ         a+8(FP), SI
	VPBROADCASTQ limit+16(FP), Y15
	MOVQ         asked+24(FP), R9
	MARK(LIMIT, VPCMPGTQ, 8)
	RET

// BIT moves each code's bit of the answers in Y15 to the sign. Y14 has 31s.
#define BIT(op, at, y) \
	VMOVDQU (at)(SI), Y1 \
	VPSRLD  $5, Y1, y    \
	VPERMD  Y15, y, y    \
	VPANDN  Y14, Y1, Y1  \
	VPSLLVD Y1, y, y

// func markAnsweredAVX2(holds *vector.Mask, codes *[batchSize]int32, answers *[8]uint32, asked *vector.Mask)
TEXT ·markAnsweredAVX2(SB), NOSPLIT, $0-32
	MOVQ     holds+0(FP), R8
	MOVQ     codes+8(FP), SI
	MOVQ     answers+16(FP), DI
	MOVQ     asked+24(FP), R9
	VMOVDQU  (DI), Y15
	VPCMPEQD Y14, Y14, Y14
	VPSRLD   $27, Y14, Y14
	MARK(BIT, 0, 4)
	RET

// func siftEndsAVX2(passed *flags, data []byte, starts, lengths, rows, apart uint32, first, last byte)
TEXT ·siftEndsAVX2(SB), NOSPLIT, $0-78
	MOVQ         passed+0(FP), DI
	MOVQ         data_base+8(FP), R8
	MOVQ         starts+32(FP), R9
	MOVQ         lengths+40(FP), R10
	MOVQ         rows_base+48(FP), SI
	MOVQ         rows_len+56(FP), CX
	MOVL         apart+72(FP), R11
	MOVBLZX      first+76(FP), AX
	MOVBLZX      last+77(FP), BX
	VMOVD        AX, X14
	VMOVD        BX, X13
	VPBROADCASTB X14, Y14
	VPBROADCASTB X13, Y13
	LEAQ         (R8)(R11*1), R12
	LEAQ         (SI)(CX*2), SI
	NEGQ         CX
	JZ           done

row:
	// AX is the place, DX how many places are left to try, and R13 the matches.
	MOVWLZX (SI)(CX*2), BX
	MOVL    (R9)(BX*4), AX
	MOVL    (R10)(BX*4), DX
	XORL    R13, R13
	SUBQ    R11, DX
	JLE     settled

block:
	VPCMPEQB  (R8)(AX*1), Y14, Y0
	VPCMPEQB  (R12)(AX*1), Y13, Y1
	VPAND     Y0, Y1, Y0
	VPMOVMSKB Y0, R14
	CMPQ      DX, $32
	JLE       tail
	ORL       R14, R13
	ADDQ      $32, AX
	SUBQ      $32, DX
	JMP       block

tail:
	BZHIL DX, R14, R14
	ORL   R14, R13

settled:
	TESTL R13, R13
	SETNE (DI)(BX*1)
	INCQ  CX
	JNZ   row

done:
	VZEROUPPER
	RET
