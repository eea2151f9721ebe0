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
