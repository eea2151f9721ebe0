//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ONE to FOUR put the values of row BX side by side in Y0.
#define ONE \
	VMOVQ (R9)(BX*8), X0

#define TWO \
	ONE                         \
	VMOVHPS (R10)(BX*8), X0, X0

#define THREE \
	TWO                            \
	VPBROADCASTQ (R11)(BX*8), Y1   \
	VPBLENDD     $0x30, Y1, Y0, Y0

#define FOUR \
	THREE                          \
	VPBROADCASTQ (R12)(BX*8), Y1   \
	VPBLENDD     $0xC0, Y1, Y0, Y0

// ROW puts the next row in BX, and the offset of its group's cells in AX.
// While CX is below R13, it first prefetches the cells of a later row.
#define ROW \
	CMPQ       CX, R13                     \
	JGE        4(PC)                       \
	MOVL       (4*const_ahead)(DX)(CX*4), AX \
	IMULQ      R8, AX                      \
	PREFETCHT0 (DI)(AX*8)                  \
	MOVWLZX    (SI)(CX*2), BX              \
	MOVL       (DX)(CX*4), AX              \
	IMULQ      R8, AX

#define ADD(LOAD, sums, written) \
	ROW                             \
	LOAD                            \
	VPADDQ  (DI)(AX*8), sums, sums  \
	VMOVDQU sums, (DI)(AX*8)        \
	VPOR    sums, written, written  \
	INCQ    CX

// func addAVX2(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (negative int)
TEXT ·addAVX2(SB), NOSPLIT, $0-112
	MOVQ  cells_base+0(FP), DI
	MOVQ  stride+24(FP), R8
	MOVQ  rows_base+32(FP), SI
	MOVQ  rows_len+40(FP), CX
	MOVQ  groups_base+56(FP), DX
	MOVQ  values_base+80(FP), AX
	MOVQ  values_len+88(FP), BX
	LEAQ  (SI)(CX*2), SI
	LEAQ  (DX)(CX*4), DX
	NEGQ  CX
	MOVQ  $-const_ahead, R13
	CMPQ  cells_len+8(FP), $const_fewCells
	CMOVQLT CX, R13
	VPXOR Y2, Y2, Y2
	MOVQ  (AX), R9
	CMPQ  BX, $1
	JEQ   one
	MOVQ  8(AX), R10
	CMPQ  BX, $2
	JEQ   two
	MOVQ  16(AX), R11
	CMPQ  BX, $3
	JEQ   three
	MOVQ  24(AX), R12
	PCALIGN $64

four:
	ADD(FOUR, Y0, Y2)
	JNZ four
	JMP done
	PCALIGN $64

three:
	ADD(THREE, Y0, Y2)
	JNZ three
	JMP done
	PCALIGN $64

two:
	ADD(TWO, X0, X2)
	JNZ two
	JMP done

one:
	ROW
	ONE
	VMOVQ  (DI)(AX*8), X1
	VPADDQ X1, X0, X0
	VMOVQ  X0, (DI)(AX*8)
	VPOR   X0, X2, X2
	INCQ   CX
	JNZ    one

done:
	VMOVMSKPD Y2, AX
	MOVQ      AX, negative+104(FP)
	VZEROUPPER
	RET
