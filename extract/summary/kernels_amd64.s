//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func spellAVX2(dst, high *keys.IDs, radix int32, digits *keys.IDs)
TEXT ·spellAVX2(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         high+8(FP), SI
	MOVL         radix+16(FP), AX
	MOVQ         digits+24(FP), DX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	XORL         CX, CX

loop:
	VPMULLD (SI)(CX*1), Y2, Y0
	VPMULLD 32(SI)(CX*1), Y2, Y1
	VPADDD  (DX)(CX*1), Y0, Y0
	VPADDD  32(DX)(CX*1), Y1, Y1
	VMOVDQU Y0, (DI)(CX*1)
	VMOVDQU Y1, 32(DI)(CX*1)
	ADDL    $64, CX
	CMPL    CX, $(4*const_batchSize)
	JNE     loop
	VZEROUPPER
	RET

#define ROW(at) \
	MOVWLZX (2*at)(SI), AX \
	MOVL    (DX)(AX*4), AX \
	MOVL    (R8)(AX*4), AX \
	DECL    AX             \
	MOVL    AX, (4*at)(DI) \
	ORL     AX, BX

// func lookUp(array []int32, places *keys.IDs, rows vector.Rows, groups *keys.IDs) (all bool)
TEXT ·lookUp(SB), NOSPLIT, $0-65
	MOVQ array_base+0(FP), R8
	MOVQ places+24(FP), DX
	MOVQ rows_base+32(FP), SI
	MOVQ rows_len+40(FP), CX
	MOVQ groups+56(FP), DI
	XORL BX, BX
	JMP  enter

four:
	ROW(0)
	ROW(1)
	ROW(2)
	ROW(3)
	ADDQ $8, SI
	ADDQ $16, DI

enter:
	SUBQ $4, CX
	JGE  four
	ADDQ $4, CX
	JZ   done

one:
	ROW(0)
	ADDQ $2, SI
	ADDQ $4, DI
	DECQ CX
	JNZ  one

done:
	TESTL BX, BX
	SETGE all+64(FP)
	RET
