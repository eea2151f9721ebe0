//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define QUARTER(PART, op, at) \
	PART(op, (at))    \
	PART(op, (at+16)) \
	PART(op, (at+32)) \
	PART(op, (at+48))

#define WHOLE(PART, op) \
	PXOR X2, X2            \
	QUARTER(PART, op, 0)   \
	QUARTER(PART, op, 64)  \
	QUARTER(PART, op, 128) \
	QUARTER(PART, op, 192)

// JOIN joins sixteen bytes of the masks at SI and DX, and gathers their bits in X2.
#define JOIN(op, at) \
	MOVOU at(SI), X0 \
	MOVOU at(DX), X1 \
	op    X0, X1     \
	POR   X1, X2

#define STORE(op, at) \
	JOIN(op, at) \
	MOVOU X1, at(DI)

// TEST sets the flags to "not equal" if X2 has a bit.
#define TEST \
	PXOR     X0, X0 \
	PCMPEQB  X0, X2 \
	PMOVMSKB X2, AX \
	CMPL     AX, $0xFFFF

#define OPERATION(op) \
	MOVQ dst+0(FP), DI \
	MOVQ a+8(FP), SI   \
	MOVQ b+16(FP), DX  \
	WHOLE(STORE, op)   \
	TEST

// func unite(dst, a, b *Mask) bool
TEXT ·unite(SB), NOSPLIT, $0-25
	OPERATION(POR)
	SETNE ret+24(FP)
	RET

// func intersect(dst, a, b *Mask) bool
TEXT ·intersect(SB), NOSPLIT, $0-25
	OPERATION(PAND)
	SETNE ret+24(FP)
	RET

// func subtract(dst, a, b *Mask) bool
TEXT ·subtract(SB), NOSPLIT, $0-25
	OPERATION(PANDN)
	SETNE ret+24(FP)
	RET

// func exceeds(a, b *Mask) bool
TEXT ·exceeds(SB), NOSPLIT, $0-17
	MOVQ  a+0(FP), SI
	MOVQ  b+8(FP), DX
	WHOLE(JOIN, PANDN)
	TEST
	SETNE ret+16(FP)
	RET

#define COUNT(op, at) \
	POPCNTQ at(SI), BX     \
	POPCNTQ (at+8)(SI), CX \
	op      CX, BX         \
	op      BX, AX

// func countPOPCNT(m *Mask) int
TEXT ·countPOPCNT(SB), NOSPLIT, $0-16
	MOVQ m+0(FP), SI
	XORL AX, AX
	WHOLE(COUNT, ADDL)
	MOVQ AX, ret+8(FP)
	RET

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

// func list(m *Mask, room *[Size]uint16) int
TEXT ·list(SB), NOSPLIT, $0-24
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
