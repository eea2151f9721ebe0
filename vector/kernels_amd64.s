//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// X0 holds the byte's first row eight times over, and X1 eights.
#define LIST(at) \
	MOVBLZX at(SI), AX     \
	MOVBLZX (R9)(AX*1), DX \
	ADDL    AX, AX         \
	MOVOU   (R8)(AX*8), X2 \
	PADDW   X0, X2         \
	MOVOU   X2, (DI)(BX*2) \
	PADDW   X1, X0         \
	ADDL    DX, BX

// func listAMD64(m *Mask, room *[Size]uint16) int
TEXT ·listAMD64(SB), NOSPLIT, $0-24
	MOVQ   m+0(FP), SI
	MOVQ   room+8(FP), DI
	LEAQ   ·byteRows(SB), R8
	LEAQ   ·byteCounts(SB), R9
	PXOR   X0, X0
	MOVL   $0x00080008, AX
	MOVQ   AX, X1
	PSHUFD $0, X1, X1
	XORL   BX, BX
	MOVL   $(const_Size/64), CX

loop:
	LIST(0)
	LIST(1)
	LIST(2)
	LIST(3)
	LIST(4)
	LIST(5)
	LIST(6)
	LIST(7)
	ADDQ $8, SI
	DECL CX
	JNZ  loop
	MOVQ BX, ret+16(FP)
	RET
