//go:build !purego

#include "textflag.h"

// Each VPERMI2B looks 64 bytes up in half the table, and a byte's top bit chooses between the two.
//
// func translateVBMI(text *byte, n int, table *[256]byte)
TEXT ·translateVBMI(SB), NOSPLIT, $0-24
	MOVQ      text+0(FP), SI
	MOVQ      n+8(FP), CX
	MOVQ      table+16(FP), DI
	VMOVDQU64 (DI), Z4
	VMOVDQU64 64(DI), Z5
	VMOVDQU64 128(DI), Z6
	VMOVDQU64 192(DI), Z7

block:
	VMOVDQU64 (SI), Z0
	VMOVDQA64 Z0, Z1
	VPMOVB2M  Z0, K1
	VPERMI2B  Z5, Z4, Z0
	VPERMI2B  Z7, Z6, Z1
	VMOVDQU8  Z1, K1, Z0
	VMOVDQU64 Z0, (SI)
	ADDQ      $64, SI
	SUBQ      $64, CX
	JGT       block
	VZEROUPPER
	RET

// ROW looks up the bytes of Y0 and Y1 that lie in the next sixteen of the table.
// Adding X'70' with saturation sets the top bit of all others, which VPSHUFB makes zero.
#define ROW(offset) \
	VBROADCASTI128 offset(DI), Y4 \
	VPADDUSB       Y14, Y0, Y5    \
	VPADDUSB       Y14, Y1, Y6    \
	VPSHUFB        Y5, Y4, Y5     \
	VPSHUFB        Y6, Y4, Y6     \
	VPOR           Y5, Y2, Y2     \
	VPOR           Y6, Y3, Y3     \
	VPSUBB         Y13, Y0, Y0    \
	VPSUBB         Y13, Y1, Y1

// func translateAVX2(text *byte, n int, table *[256]byte)
TEXT ·translateAVX2(SB), NOSPLIT, $0-24
	MOVQ         text+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVQ         table+16(FP), DI
	MOVL         $0x70, AX
	VMOVD        AX, X14
	VPBROADCASTB X14, Y14
	MOVL         $0x10, AX
	VMOVD        AX, X13
	VPBROADCASTB X13, Y13

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPXOR   Y2, Y2, Y2
	VPXOR   Y3, Y3, Y3
	ROW(0)
	ROW(16)
	ROW(32)
	ROW(48)
	ROW(64)
	ROW(80)
	ROW(96)
	ROW(112)
	ROW(128)
	ROW(144)
	ROW(160)
	ROW(176)
	ROW(192)
	ROW(208)
	ROW(224)
	ROW(240)
	VMOVDQU Y2, (SI)
	VMOVDQU Y3, 32(SI)
	ADDQ    $64, SI
	SUBQ    $64, CX
	JGT     block
	VZEROUPPER
	RET
