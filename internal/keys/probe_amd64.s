#include "go_asm.h"
#include "textflag.h"

// BEGIN takes the arguments that all rounds have. CX counts the rows up to 0.
#define BEGIN \
	MOVQ slots_base+0(FP), R8  \
	MOVQ slots_len+8(FP), R9   \
	DECQ R9                    \
	MOVQ low+24(FP), R10       \
	MOVQ high+32(FP), R11      \
	MOVQ rows_base+40(FP), SI  \
	MOVQ rows_len+48(FP), CX   \
	MOVQ next+64(FP), DI       \
	LEAQ (SI)(CX*2), SI        \
	NEGQ CX

// AIM sets and prefetches the first slot of row BX.
#define AIM(golden) \
	MOVQ  (R10)(BX*8), AX \
	MOVL  (R11)(BX*4), DX \
	XORQ  ·seed(SB), AX   \
	XORQ  golden, DX      \
	MULQ  DX              \
	XORQ  DX, AX          \
	IMULQ golden, AX      \
	SHRQ  $32, AX         \
	MOVL  AX, (DI)(BX*4)  \
	ANDL  R9, AX          \
	ADDQ  AX, AX          \
	PREFETCHT0 (R8)(AX*8)

// LOOK tries the next slot for the next row. R12 has the IDs, and R13 the end of the pending rows.
#define LOOK \
	MOVWLZX (SI)(CX*2), BX    \
	MOVL    (DI)(BX*4), AX    \
	LEAL    1(AX), DX         \
	MOVL    DX, (DI)(BX*4)    \
	ANDL    R9, AX            \
	ADDQ    AX, AX            \
	MOVQ    (R8)(AX*8), DX    \
	MOVL    8(R8)(AX*8), R14  \
	MOVL    12(R8)(AX*8), AX  \
	XORQ    (R10)(BX*8), DX   \
	XORL    (R11)(BX*4), R14  \
	MOVL    AX, (R12)(BX*4)   \
	MOVW    BX, (R13)         \
	ORQ     R14, DX           \
	CMOVLEQ DX, AX            \
	LEAQ    2(R13), DX        \
	TESTL   AX, AX            \
	CMOVQNE DX, R13

// func aim(slots []slot, low, high, rows, next)
TEXT ·aim(SB), NOSPLIT, $0-72
	MOVQ $0x9E3779B97F4A7C15, R13
	BEGIN
	JZ   done

loop:
	MOVWLZX    (SI)(CX*2), BX
	AIM(R13)
	INCQ       CX
	JNZ        loop

done:
	RET

// func probe(slots []slot, low, high, rows, next, ids, pending) int
TEXT ·probe(SB), NOSPLIT, $0-96
	MOVQ ids+72(FP), R12
	MOVQ pending+80(FP), R13
	BEGIN
	JZ   done

loop:
	LOOK
	INCQ    CX
	JNZ     loop

done:
	SUBQ pending+80(FP), R13
	SHRQ $1, R13
	MOVQ R13, ret+88(FP)
	RET

// func seek(slots []slot, low, high, rows, next, ids, pending) int
TEXT ·seek(SB), NOSPLIT, $0-96
	MOVQ ids+72(FP), R12
	MOVQ pending+80(FP), R13
	MOVQ $0x9E3779B97F4A7C15, R15
	BEGIN
	JZ   done

loop:
	CMPQ    CX, $-const_ahead
	JGE     look
	MOVWLZX (2*const_ahead)(SI)(CX*2), BX
	AIM(R15)

look:
	LOOK
	INCQ    CX
	JNZ     loop

done:
	SUBQ pending+80(FP), R13
	SHRQ $1, R13
	MOVQ R13, ret+88(FP)
	RET

// func markFound(ids *IDs, found *vector.Mask)
TEXT ·markFound(SB), NOSPLIT, $0-16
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
