//go:build !purego

#include "textflag.h"

// PAIR keeps in X0 and X1 the least of each of sixteen bytes, from two more rows.
#define PAIR(at) \
	MOVL    at(DX), R8         \
	MOVL    at+4(DX), R9       \
	VPMINUB (SI)(R8*1), X0, X0 \
	VPMINUB (SI)(R9*1), X1, X1

// func lowValuesAVX2(data raw.Bytes, starts *uint32, count int) uint32
TEXT ·lowValuesAVX2(SB), NOSPLIT, $0-28
	MOVQ     data_start+0(FP), SI
	MOVQ     starts+8(FP), DX
	MOVQ     count+16(FP), CX
	VPCMPEQB X0, X0, X0
	VPCMPEQB X1, X1, X1

eight:
	PAIR(0)
	PAIR(8)
	PAIR(16)
	PAIR(24)
	ADDQ $32, DX
	SUBQ $8, CX
	JNZ  eight

	VPMINUB   X1, X0, X0
	VPXOR     X1, X1, X1
	VPCMPEQB  X1, X0, X0
	VPMOVMSKB X0, AX
	MOVL      AX, ret+24(FP)
	RET
