//go:build !purego

#include "go_asm.h"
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

// func classifyAVX2(text []byte, s *specials, ends, delimiters, quotes []uint64, unplain []bool) bool
TEXT ·classifyAVX2(SB), NOSPLIT, $0-129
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
	MOVQ         unplain_base+104(FP), DI
	MOVL         $0x2B, AX // a plus
	VMOVD        AX, X9
	VPBROADCASTB X9, Y9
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

	VPCMPEQB  Y0, Y9, Y2
	VPCMPEQB  Y1, Y9, Y3
	VPOR      Y0, Y1, Y0
	VPOR      Y2, Y3, Y2
	VPOR      Y0, Y2, Y0
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	SETNE     (DI)(BX*1)

	ADDQ     $64, SI
	INCQ     BX
	CMPQ     BX, CX
	JB       word

done:
	VZEROUPPER
	TESTQ R11, R11
	SETNE ret+128(FP)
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
// func listSparseBMI(places []uint32, bitmap []uint64, base uint32) int
TEXT ·listSparseBMI(SB), NOSPLIT, $0-64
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
	ADDQ $16, R9
	SUBQ $4, R10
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

// EIGHT_PLACES stores the places of one byte's marks and whatever follows them
// in the table, and moves on by as many as there are.
#define EIGHT_PLACES(offset) \
	MOVBLZX   offset(SI), AX \
	VPMOVZXBD (R8)(AX*8), Y2 \
	POPCNTL   AX, AX         \
	VPADDD    Y0, Y2, Y2     \
	VPADDD    Y1, Y0, Y0     \
	VMOVDQU   Y2, (DI)(BX*4) \
	ADDQ      AX, BX

// func listDenseAVX2(places []uint32, bitmap []uint64, base uint32) int
TEXT ·listDenseAVX2(SB), NOSPLIT, $0-64
	MOVQ         places_base+0(FP), DI
	MOVQ         bitmap_base+24(FP), SI
	MOVQ         bitmap_len+32(FP), CX
	MOVL         base+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	MOVL         $8, AX
	VMOVD        AX, X1
	VPBROADCASTD X1, Y1
	LEAQ         ·bytePlaces(SB), R8
	XORQ         BX, BX
	TESTQ        CX, CX
	JZ           done

word:
	EIGHT_PLACES(0)
	EIGHT_PLACES(1)
	EIGHT_PLACES(2)
	EIGHT_PLACES(3)
	EIGHT_PLACES(4)
	EIGHT_PLACES(5)
	EIGHT_PLACES(6)
	EIGHT_PLACES(7)
	ADDQ $8, SI
	DECQ CX
	JNZ  word

done:
	VZEROUPPER
	MOVQ BX, ret+56(FP)
	RET

// TWO_ROWS loads four places of a row into the low half of a register, and of the row four later into the high.
#define TWO_ROWS(row, low, whole) \
	MOVL        (4*row)(SI), AX    \
	MOVL        (4*row+16)(SI), DX \
	VMOVDQU     (R8)(AX*4), low    \
	VINSERTI128 $1, (R8)(DX*4), whole, whole

// Eight rows of four places are turned into four columns of eight.
//
// func gatherAVX2(edges *[groupColumns]rowPlaces, firsts *rowPlaces, places []uint32, n int)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-48
	MOVQ edges+0(FP), DI
	MOVQ firsts+8(FP), SI
	MOVQ places_base+16(FP), R8
	MOVQ n+40(FP), CX

rows:
	TWO_ROWS(0, X0, Y0)
	TWO_ROWS(1, X1, Y1)
	TWO_ROWS(2, X2, Y2)
	TWO_ROWS(3, X3, Y3)
	VPUNPCKLDQ  Y1, Y0, Y4
	VPUNPCKHDQ  Y1, Y0, Y5
	VPUNPCKLDQ  Y3, Y2, Y6
	VPUNPCKHDQ  Y3, Y2, Y7
	VPUNPCKLQDQ Y6, Y4, Y0
	VPUNPCKHQDQ Y6, Y4, Y1
	VPUNPCKLQDQ Y7, Y5, Y2
	VPUNPCKHQDQ Y7, Y5, Y3
	VMOVDQU     Y0, (DI)
	VMOVDQU     Y1, (1*const_columnBytes)(DI)
	VMOVDQU     Y2, (2*const_columnBytes)(DI)
	VMOVDQU     Y3, (3*const_columnBytes)(DI)
	ADDQ        $32, SI
	ADDQ        $32, DI
	SUBQ        $const_groupRows, CX
	JG          rows
	VZEROUPPER
	RET

// func spansAVX2(starts, lengths, left, right *rowPlaces, n int) (mayBeEmpty bool)
TEXT ·spansAVX2(SB), NOSPLIT, $0-41
	MOVQ     starts+0(FP), DI
	MOVQ     lengths+8(FP), DX
	MOVQ     left+16(FP), R8
	MOVQ     right+24(FP), R9
	MOVQ     n+32(FP), CX
	VPCMPEQD Y2, Y2, Y2        // -1 in each row
	VMOVDQU  Y2, Y3            // the least lengths
	XORQ     BX, BX

rows:
	VMOVDQU (R8)(BX*4), Y0
	VMOVDQU (R9)(BX*4), Y1
	VPSUBD  Y2, Y0, Y0
	VPSUBD  Y0, Y1, Y1
	VMOVDQU Y0, (DI)(BX*4)
	VMOVDQU Y1, (DX)(BX*4)
	VPMINUD Y1, Y3, Y3
	ADDQ    $const_groupRows, BX
	CMPQ    BX, CX
	JL      rows

	VPXOR    Y2, Y2, Y2
	VPCMPEQD Y2, Y3, Y3
	VPTEST   Y3, Y3
	SETNE    mayBeEmpty+40(FP)
	VZEROUPPER
	RET
