//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// BEGIN takes the arguments that aim and probe share. CX counts the rows up to 0.
#define BEGIN \
	MOVQ slots_base+0(FP), R8     \
	MOVQ slots_len+8(FP), R9      \
	DECQ R9                       \
	MOVQ low+24(FP), R10          \
	MOVQ high+32(FP), R11         \
	MOVQ rows_base+40(FP), SI     \
	MOVQ rows_len+48(FP), CX      \
	MOVQ first+64(FP), DI         \
	MOVQ $0x9E3779B97F4A7C15, R13 \
	MOVQ ·seed(SB), R14           \
	LEAQ (SI)(CX*2), SI           \
	NEGQ CX

// AIM sets and prefetches the first slot of the row so far after the next.
#define AIM(lead) \
	MOVWLZX    (2*lead)(SI)(CX*2), BX \
	MOVQ       (R10)(BX*8), AX        \
	MOVL       (R11)(BX*4), DX        \
	XORQ       R14, AX                \
	XORQ       R13, DX                \
	MULQ       DX                     \
	XORQ       DX, AX                 \
	IMULQ      R13, AX                \
	SHRQ       $32, AX                \
	ANDL       R9, AX                 \
	MOVL       AX, (DI)(BX*4)         \
	ADDQ       AX, AX                 \
	PREFETCHT0 (R8)(AX*8)

// func aimAMD64(slots []slot, low, high, rows, first)
TEXT ·aimAMD64(SB), NOSPLIT, $0-72
	BEGIN
	JZ done

loop:
	AIM(0)
	INCQ CX
	JNZ  loop

done:
	RET

// func probeAMD64(slots []slot, low, high, rows, first, ids)
TEXT ·probeAMD64(SB), NOSPLIT, $0-80
	MOVQ ids+72(FP), R12
	BEGIN
	JZ   done

loop:
	CMPQ CX, $-const_ahead
	JGE  row
	AIM(const_ahead)

row:
	MOVWLZX (SI)(CX*2), BX
	MOVL    (DI)(BX*4), AX

look:
	LEAQ (AX)(AX*1), R15
	MOVQ slot_low(R8)(R15*8), DX
	CMPQ DX, (R10)(BX*8)
	JNE  other
	MOVL slot_high(R8)(R15*8), DX
	CMPL DX, (R11)(BX*4)
	JNE  other

settled:
	MOVL slot_id(R8)(R15*8), DX
	MOVL DX, (R12)(BX*4)
	INCQ CX
	JNZ  loop

done:
	RET

other:
	CMPL slot_id(R8)(R15*8), $0
	JEQ  settled
	INCL AX
	ANDL R9, AX
	JMP  look

// func markFoundAMD64(ids *IDs, found *vector.Mask)
TEXT ·markFoundAMD64(SB), NOSPLIT, $0-16
	MOVQ ids+0(FP), SI
	MOVQ found+8(FP), DI
	PXOR X4, X4
	XORL CX, CX

	// Packing saturates, so sixteen IDs become bytes that are 0 only if they were.
loop:
	MOVOU    (SI), X0
	MOVOU    16(SI), X1
	MOVOU    32(SI), X2
	MOVOU    48(SI), X3
	PACKSSLW X1, X0
	PACKSSLW X3, X2
	PACKSSWB X2, X0
	PCMPEQB  X4, X0
	PMOVMSKB X0, AX
	NOTL     AX
	MOVW     AX, (DI)(CX*2)
	ADDQ     $64, SI
	INCL     CX
	CMPL     CX, $(const_batchSize/16)
	JNE      loop
	RET
