#include "textflag.h"

// ROW puts the next row in BX, and the offset of its group's cells in AX.
#define ROW \
	MOVWLZX (SI)(CX*2), BX \
	MOVL    (DX)(CX*4), AX \
	IMULQ   R8, AX

#define ADD(values, at) \
	MOVQ (values)(BX*8), R13 \
	ADDQ at(DI)(AX*8), R13   \
	MOVQ R13, at(DI)(AX*8)   \
	ORQ  R13, R14

// func add(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (ok bool)
TEXT ·add(SB), NOSPLIT, $0-105
	MOVQ cells_base+0(FP), DI
	MOVQ stride+24(FP), R8
	MOVQ rows_base+32(FP), SI
	MOVQ rows_len+40(FP), CX
	MOVQ groups_base+56(FP), DX
	MOVQ values_base+80(FP), AX
	MOVQ values_len+88(FP), BX
	LEAQ (SI)(CX*2), SI
	LEAQ (DX)(CX*4), DX
	NEGQ CX
	XORL R14, R14
	MOVQ (AX), R9
	CMPQ BX, $1
	JEQ  one
	MOVQ 8(AX), R10
	CMPQ BX, $2
	JEQ  two
	MOVQ 16(AX), R11
	CMPQ BX, $3
	JEQ  three
	MOVQ 24(AX), R12

four:
	ROW
	ADD(R9, 0)
	ADD(R10, 8)
	ADD(R11, 16)
	ADD(R12, 24)
	INCQ CX
	JNZ  four
	JMP  done

three:
	ROW
	ADD(R9, 0)
	ADD(R10, 8)
	ADD(R11, 16)
	INCQ CX
	JNZ  three
	JMP  done

two:
	ROW
	ADD(R9, 0)
	ADD(R10, 8)
	INCQ CX
	JNZ  two
	JMP  done

one:
	ROW
	ADD(R9, 0)
	INCQ CX
	JNZ  one

done:
	TESTQ R14, R14
	SETGE ok+104(FP)
	RET
