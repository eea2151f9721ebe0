//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SPREAD fills a register with a word.
#define SPREAD(word, x, y) \
	MOVQ         word, AX \
	VMOVQ        AX, x    \
	VPBROADCASTQ x, y

// BEGIN leaves the lanes in R8, low in DI, data in SI, starts in DX, count in
// CX, the value's number in BX, the place in sound in R13, the sign table in
// Y15, most in Y13, 0x0F bytes in Y12, nines in Y11 and zeros in Y8.
#define BEGIN \
	MOVQ           lanes_low(R8), DI      \
	MOVQ           lanes_data(R8), SI     \
	MOVQ           lanes_starts(R8), DX   \
	MOVQ           lanes_count(R8), CX    \
	LEAQ           lanes_sound(R8), R13   \
	XORQ           BX, BX                 \
	VBROADCASTI128 lanes_factors(R8), Y15 \
	VPBROADCASTQ   lanes_most(R8), Y13    \
	SPREAD($0x0F0F0F0F0F0F0F0F, X12, Y12) \
	SPREAD($0x0909090909090909, X11, Y11) \
	VPXOR          Y8, Y8, Y8

#define STARTS \
	MOVL (DX)(BX*4), R9   \
	MOVL 4(DX)(BX*4), R10 \
	MOVL 8(DX)(BX*4), R11 \
	MOVL 12(DX)(BX*4), R12

// WORDS puts four fields in Y0, each moved to the top of its word by Y14. Plain
// loads are quicker than a gather.
#define WORDS \
	STARTS                         \
	VMOVQ        (SI)(R9*1), X0    \
	VPBROADCASTQ (SI)(R10*1), Y1   \
	VPBROADCASTQ (SI)(R11*1), Y2   \
	VPBROADCASTQ (SI)(R12*1), Y3   \
	VPBLENDD     $0x0C, Y1, Y0, Y0 \
	VPBLENDD     $0xC0, Y3, Y2, Y2 \
	VPBLENDD     $0xF0, Y2, Y0, Y0 \
	VPSLLVQ      Y14, Y0, Y0

// HALVES loads sixteen bytes at base plus each offset: the first and third in
// one register, the second and fourth in another.
#define HALVES(at, base, xa, ya, xb, yb) \
	VMOVDQU     at(base)(R9*1), xa          \
	VMOVDQU     at(base)(R10*1), xb         \
	VINSERTI128 $1, at(base)(R11*1), ya, ya \
	VINSERTI128 $1, at(base)(R12*1), yb, yb

// JOINPAIRS finishes the numbers in Y0, given factors for pairs of bytes in Y9 and for half words in Y7.
#define JOINPAIRS \
	VPMADDWD Y9, Y0, Y0  \
	VPMULUDQ Y7, Y0, Y2  \
	VPSRLQ   $32, Y0, Y0 \
	VPADDQ   Y2, Y0, Y0

#define SIXTEENFACTORS \
	SPREAD($0x010A010A010A010A, X10, Y10) \
	SPREAD($0x0001006400010064, X14, Y14) \
	SPREAD($0x0001271000012710, X9, Y9)   \
	SPREAD($100000000, X7, Y7)

// JOINHALVES turns sixteen digits for each value, in Y0 and Y4, into four numbers in
// Y0. It leaves in Y3's words what exceeds the limits in Y11.
#define JOINHALVES \
	VPSUBUSB   Y11, Y0, Y2 \
	VPSUBUSB   Y11, Y4, Y3 \
	VPACKSSWB  Y3, Y2, Y3  \
	VPMADDUBSW Y10, Y0, Y0 \
	VPMADDUBSW Y10, Y4, Y4 \
	VPMADDWD   Y14, Y0, Y0 \
	VPMADDWD   Y14, Y4, Y4 \
	VPACKUSDW  Y4, Y0, Y0  \
	JOINPAIRS

// SIGNS takes a half-byte from the top byte of each of Y1's words. It leaves
// there whether that is a minus, and adds to Y3 whether it is invalid.
#define SIGNS \
	VPSHUFB  Y1, Y15, Y1 \
	VPSRLQ   $56, Y1, Y2 \
	VPCMPEQQ Y8, Y2, Y2  \
	VPOR     Y2, Y3, Y3  \
	VPCMPGTQ Y1, Y8, Y1

// STORE writes the magnitudes in Y0, negated where Y1 says. They are sound if Y3 is zero.
#define STORE \
	VPCMPGTQ  Y13, Y0, Y2    \
	VPOR      Y2, Y3, Y3     \
	VPCMPEQQ  Y8, Y3, Y3     \
	VMOVMSKPD Y3, AX         \
	MOVB      AX, (R13)      \
	VPXOR     Y1, Y0, Y0     \
	VPSUBQ    Y1, Y0, Y0     \
	VMOVDQU   Y0, (DI)(BX*8)

#define END \
	INCQ R13    \
	ADDQ $4, BX \
	CMPQ BX, CX \
	JLT  loop   \
	VZEROUPPER

// func packedAVX2(l *lanes)
TEXT ·packedAVX2(SB), NOSPLIT, $0-8
	MOVQ         l+0(FP), R8
	BEGIN
	VPBROADCASTQ lanes_spare(R8), Y14
	SPREAD($0x0164016401640164, X10, Y10)
	SPREAD($0x0001271000012710, X9, Y9)
	SPREAD($100000000, X7, Y7)

loop:
	WORDS

	// With the sign dropped, each byte's high half is the units of a pair of
	// digits whose tens are the low half of the byte before.
	VPAND    Y12, Y0, Y1
	VPSRLQ   $4, Y0, Y0
	VPAND    Y12, Y0, Y0
	VPSLLQ   $8, Y1, Y2
	VPMAXUB  Y0, Y2, Y3
	VPSUBUSB Y11, Y3, Y3
	VPADDB   Y2, Y2, Y2
	VPADDB   Y2, Y0, Y0
	VPSLLQ   $2, Y2, Y2
	VPADDB   Y2, Y0, Y0
	VPMADDUBSW Y10, Y0, Y0
	JOINPAIRS
	SIGNS
	STORE
	END
	RET

// func zonedAVX2(l *lanes)
TEXT ·zonedAVX2(SB), NOSPLIT, $0-8
	MOVQ         l+0(FP), R8
	BEGIN
	VPBROADCASTQ lanes_spare(R8), Y14
	VPBROADCASTQ (lanes_zoned+shape_less+8)(R8), Y5
	SPREAD($0x010A010A010A010A, X10, Y10)
	SPREAD($0x0001006400010064, X9, Y9)
	SPREAD($10000, X7, Y7)
	SPREAD($0x0FFFFFFFFFFFFFFF, X6, Y6)

loop:
	WORDS
	VPSRLQ     $4, Y0, Y1
	VPAND      Y12, Y1, Y1
	VPXOR      Y5, Y0, Y0
	VPAND      Y6, Y0, Y0
	VPSUBUSB   Y11, Y0, Y3
	VPMADDUBSW Y10, Y0, Y0
	JOINPAIRS
	SIGNS
	STORE
	END
	RET

// func doubleZonedAVX2(l *lanes)
TEXT ·doubleZonedAVX2(SB), NOSPLIT, $0-8
	MOVQ        l+0(FP), R8
	BEGIN
	SIXTEENFACTORS
	SPREAD($0x0FFFFFFFFFFFFFFF, X6, Y6)
	VPCMPEQQ    Y5, Y5, Y5
	VPUNPCKLQDQ Y6, Y5, Y6 // all but the sign

loop:
	STARTS
	HALVES(0, SI, X0, Y0, X4, Y4)
	VBROADCASTI128 (lanes_zoned+shape_from)(R8), Y5
	VPSHUFB        Y5, Y0, Y0
	VPSHUFB        Y5, Y4, Y4
	VPUNPCKHQDQ    Y4, Y0, Y1
	VPSRLQ         $4, Y1, Y1
	VPAND          Y12, Y1, Y1
	VBROADCASTI128 (lanes_zoned+shape_less)(R8), Y5
	VPXOR          Y5, Y0, Y0
	VPXOR          Y5, Y4, Y4
	VPAND          Y6, Y0, Y0
	VPAND          Y6, Y4, Y4
	JOINHALVES
	SIGNS
	STORE
	END
	RET

// SHAPE turns a value's start into the offset of its shape, given its length and the minus in R15.
#define SHAPE(lane, r) \
	MOVBLZX (SI)(r*1), AX           \
	MOVL    (4*lane)(R14)(BX*4), r  \
	CMPL    r, $const_tooLong       \
	CMOVLHI longest-8(SP), r        \
	XORL    R15, AX                 \
	CMPL    AX, $1                  \
	ADCL    r, r                    \
	SHLL    $5, r

// func shapedAVX2(l *lanes)
TEXT ·shapedAVX2(SB), NOSPLIT, $8-8
	MOVQ           l+0(FP), R8
	BEGIN
	SIXTEENFACTORS
	VBROADCASTI128 lanes_limits(R8), Y11
	VPBROADCASTQ   lanes_minus(R8), Y15
	SPREAD($0xFF, X12, Y12)
	MOVQ           $const_tooLong, longest-8(SP)
	MOVQ           lanes_minus(R8), R15
	MOVQ           lanes_lengths(R8), R14
	MOVQ           lanes_shapes(R8), R8

loop:
	STARTS
	HALVES(0, SI, X0, Y0, X4, Y4)
	VPUNPCKLQDQ Y4, Y0, Y1
	VPAND       Y12, Y1, Y1
	VPCMPEQQ    Y15, Y1, Y1
	SHAPE(0, R9)
	SHAPE(1, R10)
	SHAPE(2, R11)
	SHAPE(3, R12)
	HALVES(shape_from, R8, X5, Y5, X6, Y6)
	VPSHUFB     Y5, Y0, Y0
	VPSHUFB     Y6, Y4, Y4
	HALVES(shape_less, R8, X5, Y5, X6, Y6)
	VPXOR       Y5, Y0, Y0
	VPXOR       Y6, Y4, Y4
	JOINHALVES
	STORE
	END
	RET

// The days of months 0 to 15.
DATA  monthDays<>+0(SB)/8, $0x1F1E1F1E1F1C1F00
DATA  monthDays<>+8(SB)/8, $0x0000001F1E1F1E1F
GLOBL monthDays<>(SB), RODATA|NOPTR, $16

// func realDaysAVX2(l *lanes)
TEXT ·realDaysAVX2(SB), NOSPLIT, $0-8
	MOVQ           l+0(FP), R8
	BEGIN
	VBROADCASTI128 monthDays<>(SB), Y15
	SPREAD($10000, X14, Y14)
	SPREAD($99999999, X13, Y13)
	SPREAD($0xD1B71759, X12, Y12) // 2^45 / 10000, rounded up
	SPREAD($5243, X11, Y11)       // 2^19 / 100, rounded up
	SPREAD($100, X10, Y10)
	SPREAD($15, X9, Y9)

loop:
	VMOVDQU  (DI)(BX*8), Y0
	VPCMPGTQ Y0, Y14, Y1
	VPCMPGTQ Y13, Y0, Y2
	VPOR     Y2, Y1, Y3

	// Y0 becomes MMDD, and then the day; Y1 the month, and then its days.
	VPMULUDQ  Y12, Y0, Y1
	VPSRLQ    $45, Y1, Y1
	VPMULUDQ  Y14, Y1, Y1
	VPSUBQ    Y1, Y0, Y0
	VPMULUDQ  Y11, Y0, Y1
	VPSRLQ    $19, Y1, Y1
	VPMULUDQ  Y10, Y1, Y2
	VPSUBQ    Y2, Y0, Y0
	VPMINUD   Y9, Y1, Y1
	VPSHUFB   Y1, Y15, Y1
	VPCMPGTQ  Y1, Y0, Y1
	VPCMPEQQ  Y8, Y0, Y0
	VPOR      Y1, Y0, Y0
	VPOR      Y3, Y0, Y0
	VMOVMSKPD Y0, AX
	NOTL      AX
	ANDB      AX, (R13)
	END
	RET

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
