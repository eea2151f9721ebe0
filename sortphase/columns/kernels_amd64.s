//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define PLANE const_planeBytes

// func depositAVX2(s *slot, planes *[2]plane, numbers *int64, n int)
TEXT ·depositAVX2(SB), NOSPLIT, $0-32
	MOVQ           s+0(FP), AX
	MOVQ           planes+8(FP), DI
	MOVQ           numbers+16(FP), SI
	MOVQ           n+24(FP), CX
	VBROADCASTI128 slot_into(AX), Y8
	VBROADCASTI128 (slot_into+16)(AX), Y9
	VPBROADCASTQ   slot_bias(AX), Y10
	VPBROADCASTQ   slot_flip(AX), Y11
	XORL           AX, AX

four:
	VPADDQ  (SI)(AX*8), Y10, Y0
	VPXOR   Y11, Y0, Y0
	VPSHUFB Y8, Y0, Y1
	VPSHUFB Y9, Y0, Y2
	VPOR    (DI)(AX*8), Y1, Y1
	VPOR    PLANE(DI)(AX*8), Y2, Y2
	VMOVDQU Y1, (DI)(AX*8)
	VMOVDQU Y2, PLANE(DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     four
	VZEROUPPER
	RET

// func extractAVX2(s *slot, planes *[2]plane, numbers *int64, n int) bool
TEXT ·extractAVX2(SB), NOSPLIT, $0-33
	MOVQ           s+0(FP), AX
	MOVQ           planes+8(FP), SI
	MOVQ           numbers+16(FP), DI
	MOVQ           n+24(FP), CX
	VBROADCASTI128 slot_outOf(AX), Y8
	VBROADCASTI128 (slot_outOf+16)(AX), Y9
	VPBROADCASTQ   slot_bias(AX), Y10
	VPBROADCASTQ   slot_flip(AX), Y11
	VPCMPEQQ       Y12, Y12, Y12
	VPADDQ         Y12, Y12, Y12 // minus firstCode
	VPXOR          Y13, Y13, Y13
	XORL           AX, AX

four:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU PLANE(SI)(AX*8), Y1
	VPSHUFB Y8, Y0, Y0
	VPSHUFB Y9, Y1, Y1
	VPOR    Y1, Y0, Y0
	VPXOR   Y11, Y0, Y0
	VPADDQ  Y12, Y0, Y1
	VPOR    Y1, Y13, Y13
	VPSUBQ  Y10, Y0, Y0
	VMOVDQU Y0, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     four

	VMOVMSKPD Y13, AX
	TESTL     AX, AX
	SETNE     ret+32(FP)
	VZEROUPPER
	RET

// TRANSPOSE turns four rows of four words, in Y0 to Y3, into four words of four rows.
#define TRANSPOSE \
	VPUNPCKLQDQ Y1, Y0, Y4        \
	VPUNPCKHQDQ Y1, Y0, Y5        \
	VPUNPCKLQDQ Y3, Y2, Y6        \
	VPUNPCKHQDQ Y3, Y2, Y7        \
	VINSERTI128 $1, X6, Y4, Y0    \
	VINSERTI128 $1, X7, Y5, Y1    \
	VPERM2I128  $0x31, Y6, Y4, Y2 \
	VPERM2I128  $0x31, Y7, Y5, Y3

#define FOUR_STARTS \
	MOVL (BX)(AX*4), R8   \
	MOVL 4(BX)(AX*4), R9  \
	MOVL 8(BX)(AX*4), R10 \
	MOVL 12(BX)(AX*4), R11

// func loadAVX2(rows *byte, at *uint32, n int, planes *[4]plane)
TEXT ·loadAVX2(SB), NOSPLIT, $0-32
	MOVQ rows+0(FP), SI
	MOVQ at+8(FP), BX
	MOVQ n+16(FP), CX
	MOVQ planes+24(FP), DI
	XORL AX, AX

four:
	FOUR_STARTS
	VMOVDQU (SI)(R8*1), Y0
	VMOVDQU (SI)(R9*1), Y1
	VMOVDQU (SI)(R10*1), Y2
	VMOVDQU (SI)(R11*1), Y3
	TRANSPOSE
	VMOVDQU Y0, (DI)(AX*8)
	VMOVDQU Y1, PLANE(DI)(AX*8)
	VMOVDQU Y2, (2*PLANE)(DI)(AX*8)
	VMOVDQU Y3, (3*PLANE)(DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     four
	VZEROUPPER
	RET

// func compareAVX2(keys *byte, starts *uint32, n int, keysWithin *[33]uint8, shared *uint8)
TEXT ·compareAVX2(SB), NOSPLIT, $0-40
	MOVQ    keys+0(FP), SI
	MOVQ    starts+8(FP), BX
	MOVQ    n+16(FP), CX
	MOVQ    keysWithin+24(FP), R8
	MOVQ    shared+32(FP), DI
	MOVL    -4(BX)(CX*4), AX
	VMOVDQU (SI)(AX*1), Y0
	DECQ    CX

row:
	MOVL      -4(BX)(CX*4), AX
	VMOVDQU   (SI)(AX*1), Y1
	VPCMPEQB  Y0, Y1, Y2
	VMOVDQA   Y1, Y0
	VPMOVMSKB Y2, AX
	NOTL      AX
	TZCNTL    AX, AX
	MOVBLZX   (R8)(AX*1), AX
	MOVB      AX, (DI)(CX*1)
	DECQ      CX
	JNZ       row
	VZEROUPPER
	RET
