//go:build !purego

#include "go_asm.h"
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

// func findBMI2(f *finder, keys *byte, at *uint32, n int, counts *uint16) bool
//
// R8 and R9 are the row's window, and R10 points at the last window known to be at or below it.
TEXT ·findBMI2(SB), NOSPLIT, $16-41
	MOVQ f+0(FP), DI
	MOVQ keys+8(FP), SI
	MOVQ at+16(FP), BX
	MOVQ counts+32(FP), R15
	MOVQ n+24(FP), AX
	LEAQ (BX)(AX*4), AX
	MOVQ AX, end-8(SP)
	MOVQ finder_step(DI), AX
	SHLQ $4, AX
	MOVQ AX, step-16(SP)
	MOVQ finder_shift(DI), R11
	MOVQ (finder_below+8)(DI), R12
	DECQ R12
	MOVQ finder_windows(DI), R13
	XORL R14, R14

row:
	MOVL       (BX), AX
	PREFETCHT0 1024(SI)(AX*1)
	MOVQ       (SI)(AX*1), R8
	MOVQ       8(SI)(AX*1), R9
	BSWAPQ     R8
	BSWAPQ     R9
	XORL       DX, DX
	MOVQ       R8, AX
	SUBQ       finder_base(DI), AX
	CMOVQCS    DX, AX
	SHRXQ      R11, AX, AX
	CMPQ       AX, R12
	CMOVQHI    R12, AX
	MOVQ       finder_below(DI), DX
	MOVWLZX    (DX)(AX*2), R10
	SHLQ       $4, R10
	ADDQ       R13, R10
	MOVQ       step-16(SP), CX

halve:
	LEAQ    (R10)(CX*1), AX
	MOVQ    R8, DX
	CMPQ    R9, window_low(AX)
	SBBQ    window_high(AX), DX
	CMOVQCC AX, R10
	SHRQ    $1, CX
	CMPQ    CX, $8
	JNE     halve

	MOVQ R8, AX
	MOVQ R9, DX
	XORQ window_high(R10), AX
	XORQ window_low(R10), DX
	ORQ  AX, DX
	JEQ  equal
	SUBQ R13, R10
	SHRQ $4, R10

put:
	MOVW R10, (R15)
	ADDQ $2, R15
	ADDQ $4, BX
	CMPQ BX, end-8(SP)
	JCS  row

	TESTQ R14, R14
	SETNE ret+40(FP)
	RET

	// Only a row with the greatest possible window can have passed the end, and it comes here.
equal:
	SUBQ    R13, R10
	SHRQ    $4, R10
	CMPQ    R10, finder_count(DI)
	CMOVQGT finder_count(DI), R10
	LEAQ    (R10)(R10*1), AX
	XORQ    window_high(R13)(AX*8), R8
	XORQ    window_low(R13)(AX*8), R9
	XORL    AX, AX
	ORQ     R8, R9
	CMOVQEQ finder_tie(DI), AX
	ORQ     AX, R10
	ORQ     AX, R14
	JMP     put

// func scatterAVX2(to, from *byte, stride int, buckets *uint16, n int, next *[2048]uint32)
//
// Each bucket asks for its next cache line as it writes, and has it by its next turn.
TEXT ·scatterAVX2(SB), NOSPLIT, $0-48
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ stride+16(FP), R8
	MOVQ buckets+24(FP), BX
	MOVQ n+32(FP), CX
	MOVQ next+40(FP), R9
	LEAQ -16(R8), R10

row:
	MOVWLZX    (BX), AX
	MOVL       (R9)(AX*4), DX
	LEAL       (DX)(R8*1), R11
	MOVL       R11, (R9)(AX*4)
	ADDQ       DI, DX
	PREFETCHT1 64(DI)(R11*1)
	VMOVDQU    (SI), X0
	VMOVDQU    X0, (DX)
	MOVQ       R10, AX

more:
	VMOVDQU (SI)(AX*1), X0
	VMOVDQU X0, (DX)(AX*1)
	SUBQ    $16, AX
	JGT     more

	ADDQ R8, SI
	ADDQ $2, BX
	DECQ CX
	JNZ  row
	RET
