#include "textflag.h"

// DIVIDE sends the four entries in Y1 to DI and R8, by the mask in AX.
#define DIVIDE \
	POPCNTL AX, DX           \
	SHLL    $6, AX           \
	VMOVDQU (R9)(AX*1), Y2   \
	VMOVDQU 32(R9)(AX*1), Y3 \
	VPERMD  Y1, Y2, Y2       \
	VPERMD  Y1, Y3, Y3       \
	VMOVDQU Y2, (DI)         \
	VMOVDQU Y3, (R8)         \
	SHLL    $3, DX           \
	ADDQ    DX, R8           \
	SUBQ    DX, DI           \
	ADDQ    $32, DI

// func divideAVX2(entries, spare *uint64, n int, limit uint64, lanes *[16][2][8]uint32) (low int)
TEXT ·divideAVX2(SB), NOSPLIT, $0-48
	MOVQ         entries+0(FP), SI
	MOVQ         spare+8(FP), R8
	MOVQ         n+16(FP), CX
	VPBROADCASTQ limit+24(FP), Y0
	MOVQ         lanes+32(FP), R9
	MOVQ         SI, DI
	LEAQ         (SI)(CX*8), R10
	VMOVDQU      (R10), Y4       // what follows the entries, which the last store may spoil
	ANDQ         $3, CX
	LEAQ         -32(R10), R11
	JMP          more

four:
	VMOVDQU   (SI), Y1
	VPCMPGTQ  Y0, Y1, Y2
	VMOVMSKPD Y2, AX
	DIVIDE
	ADDQ      $32, SI

more:
	CMPQ SI, R11
	JLS  four

	// The lanes past the end count as above the limit.
	VMOVDQU   (SI), Y1
	VPCMPGTQ  Y0, Y1, Y2
	VMOVMSKPD Y2, AX
	MOVL      $15, DX
	SHLL      CX, DX
	ORL       DX, AX
	ANDL      $15, AX
	DIVIDE
	VMOVDQU   Y4, (R10)
	SUBQ      entries+0(FP), DI
	SHRQ      $3, DI
	MOVQ      DI, low+40(FP)
	VZEROUPPER
	RET

// func sortFewAVX2(entries *uint64, n int)
//
// An entry's place is the number of smaller ones, counted for eight at a time.
// The frame holds a copy of the entries, and then their places.
TEXT ·sortFewAVX2(SB), NOSPLIT, $512-16
	MOVQ entries+0(FP), SI
	MOVQ n+8(FP), CX
	XORL BX, BX

eight:
	VMOVDQU (SI)(BX*8), Y0
	VMOVDQU 32(SI)(BX*8), Y1
	VMOVDQU Y0, (SP)(BX*8)
	VMOVDQU Y1, 32(SP)(BX*8)
	VPXOR   Y2, Y2, Y2
	VPXOR   Y3, Y3, Y3
	MOVQ    CX, AX

count:
	VPBROADCASTQ -8(SI)(AX*8), Y4
	VPCMPGTQ     Y4, Y0, Y5
	VPCMPGTQ     Y4, Y1, Y6
	VPSUBQ       Y5, Y2, Y2
	VPSUBQ       Y6, Y3, Y3
	DECQ         AX
	JNZ          count

	VMOVDQU Y2, 256(SP)(BX*8)
	VMOVDQU Y3, 288(SP)(BX*8)
	ADDQ    $8, BX
	CMPQ    BX, CX
	JLT     eight

place:
	MOVQ -8(SP)(CX*8), AX
	MOVQ 248(SP)(CX*8), DX
	MOVQ AX, (SI)(DX*8)
	DECQ CX
	JNZ  place
	VZEROUPPER
	RET

// STEP takes one window down a level. Nodes are held doubled, to index by eights.
#define STEP(window, node) \
	MOVQ (window+8)(SI), AX \
	MOVQ (window)(SI), DX   \
	CMPQ AX, 8(DI)(node*8)  \
	SBBQ (DI)(node*8), DX   \
	ADCQ $0, node           \
	ADDQ node, node

#define LEAF(bucket, node) \
	SHRQ    $1, node   \
	XORQ    CX, node   \
	CMPQ    node, DX   \
	CMOVQGT DX, node   \
	MOVW    node, (bucket)(AX)

// func descendEights(tree *[2048]window, depth, count int, windows *[512]window, buckets *uint16, n int)
TEXT ·descendEights(SB), NOSPLIT, $8-48
	MOVQ tree+0(FP), DI
	MOVQ windows+24(FP), SI
	MOVQ $0, done-8(SP)

eight:
	MOVL $2, R8
	MOVL $2, R9
	MOVL $2, R10
	MOVL $2, R11
	MOVL $2, R12
	MOVL $2, R13
	MOVL $2, R14
	MOVL $2, BX
	MOVQ depth+8(FP), CX
	JMP  deeper

level:
	STEP(0, R8)
	STEP(16, R9)
	STEP(32, R10)
	STEP(48, R11)
	STEP(64, R12)
	STEP(80, R13)
	STEP(96, R14)
	STEP(112, BX)

deeper:
	DECQ CX
	JGE  level

	MOVQ depth+8(FP), CX
	MOVL $2, AX
	SHLQ CX, AX
	LEAQ -1(AX), CX
	MOVQ count+16(FP), DX
	MOVQ buckets+32(FP), AX
	ADDQ done-8(SP), AX
	ADDQ done-8(SP), AX
	LEAF(0, R8)
	LEAF(2, R9)
	LEAF(4, R10)
	LEAF(6, R11)
	LEAF(8, R12)
	LEAF(10, R13)
	LEAF(12, R14)
	LEAF(14, BX)
	ADDQ $128, SI
	ADDQ $8, done-8(SP)
	MOVQ done-8(SP), AX
	CMPQ AX, n+40(FP)
	JLT  eight
	RET
