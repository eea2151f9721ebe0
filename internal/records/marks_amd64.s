#include "textflag.h"

// MATCH_ENDS sets the bytes of out where text has any of the three line ends.
#define MATCH_ENDS(text, out) \
	VPCMPEQB text, Y10, out \
	VPCMPEQB text, Y11, Y4  \
	VPCMPEQB text, Y12, Y5  \
	VPOR     Y4, out, out   \
	VPOR     Y5, out, out

// STORE_WORD packs the matches in Y2 and Y3 into AX, and stores it as word BX of a bitmap.
#define STORE_WORD(bitmap) \
	VPMOVMSKB Y2, AX \
	VPMOVMSKB Y3, DX \
	SHLQ      $32, DX \
	ORQ       DX, AX \
	MOVQ      AX, (bitmap)(BX*8)

// func classifyAVX2(text []byte, s *specials, ends, delimiters, quotes []uint64) bool
TEXT ·classifyAVX2(SB), NOSPLIT, $0-105
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	MOVQ         s+24(FP), AX
	MOVQ         ends_base+32(FP), R8
	MOVQ         delimiters_base+56(FP), R9
	MOVQ         quotes_base+80(FP), R10
	VPBROADCASTB 0(AX), Y10
	VPBROADCASTB 1(AX), Y11
	VPBROADCASTB 2(AX), Y12
	VPBROADCASTB 3(AX), Y13
	VPBROADCASTB 4(AX), Y14
	XORQ         BX, BX
	XORQ         R11, R11
	SHRQ         $6, CX
	JZ           done

word:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	MATCH_ENDS(Y0, Y2)
	MATCH_ENDS(Y1, Y3)
	STORE_WORD(R8)
	VPCMPEQB Y0, Y13, Y2
	VPCMPEQB Y1, Y13, Y3
	STORE_WORD(R9)
	VPCMPEQB Y0, Y14, Y2
	VPCMPEQB Y1, Y14, Y3
	STORE_WORD(R10)
	ORQ      AX, R11
	ADDQ     $64, SI
	INCQ     BX
	CMPQ     BX, CX
	JB       word

done:
	VZEROUPPER
	TESTQ R11, R11
	SETNE ret+104(FP)
	RET

// PLACE stores the place of the lowest mark in AX, and clears it.
#define PLACE(offset) \
	TZCNTQ AX, DX \
	BLSRQ  AX, AX \
	ADDL   R8, DX \
	MOVL   DX, offset(R9)

// Places are stored in runs whether or not the word has that many marks, which
// costs less than a branch that cannot be predicted.
//
// func listBMI(places []uint32, bitmap []uint64, base uint32) int
TEXT ·listBMI(SB), NOSPLIT, $0-64
	MOVQ  places_base+0(FP), DI
	MOVQ  bitmap_base+24(FP), SI
	MOVQ  bitmap_len+32(FP), CX
	MOVL  base+48(FP), R8
	XORQ  BX, BX
	TESTQ CX, CX
	JZ    done

word:
	MOVQ    (SI), AX
	LEAQ    (DI)(BX*4), R9
	POPCNTQ AX, R10
	ADDQ    R10, BX
	PLACE(0)
	PLACE(4)
	CMPQ    R10, $2
	JBE     next

more:
	PLACE(8)
	PLACE(12)
	PLACE(16)
	PLACE(20)
	PLACE(24)
	PLACE(28)
	PLACE(32)
	PLACE(36)
	PLACE(40)
	PLACE(44)
	ADDQ $40, R9
	SUBQ $10, R10
	CMPQ R10, $2
	JG   more

next:
	ADDQ $8, SI
	ADDL $64, R8
	DECQ CX
	JNZ  word

done:
	MOVQ BX, ret+56(FP)
	RET
