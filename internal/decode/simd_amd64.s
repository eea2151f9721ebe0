#include "go_asm.h"
#include "textflag.h"

// SPREAD fills a register with a word.
#define SPREAD(word, x, y) \
	MOVQ         word, AX \
	VMOVQ        AX, x    \
	VPBROADCASTQ x, y

// SETUP leaves the sign table in Y15, the shift in Y14, the largest magnitude in
// Y13, 0x0F bytes in Y12, nines in Y11, and no flaws in Y8.
#define SETUP \
	VBROADCASTI128 vectorPlan_factors(R8), Y15 \
	VPBROADCASTQ   vectorPlan_spare(R8), Y14   \
	VPBROADCASTQ   vectorPlan_most(R8), Y13    \
	SPREAD($0x0F0F0F0F0F0F0F0F, X12, Y12)      \
	SPREAD($0x0909090909090909, X11, Y11)      \
	VPXOR          Y8, Y8, Y8                  \
	XORQ           BX, BX

// LOAD puts the next four fields in Y0, each at the top of its word. Plain loads
// are quicker than a gather.
#define LOAD \
	MOVL         (DX)(BX*4), R9       \
	MOVL         4(DX)(BX*4), R10     \
	MOVL         8(DX)(BX*4), R11     \
	MOVL         12(DX)(BX*4), R12    \
	VMOVQ        (SI)(R9*1), X0       \
	VPBROADCASTQ (SI)(R10*1), Y1      \
	VPBROADCASTQ (SI)(R11*1), Y2      \
	VPBROADCASTQ (SI)(R12*1), Y3      \
	VPBLENDD     $0x0C, Y1, Y0, Y0    \
	VPBLENDD     $0xC0, Y3, Y2, Y2    \
	VPBLENDD     $0xF0, Y2, Y0, Y0    \
	VPSLLVQ      Y14, Y0, Y0

// STORE writes the magnitudes in Y0 with the signs whose half-bytes are in the
// top bytes of Y1's words, and adds what is wrong with either to Y8.
#define STORE \
	VPSHUFB  Y1, Y15, Y1   \
	VPSRLQ   $56, Y1, Y3   \
	VPXOR    Y2, Y2, Y2    \
	VPCMPEQQ Y2, Y3, Y3    \
	VPCMPGTQ Y1, Y2, Y1    \
	VPCMPGTQ Y13, Y0, Y2   \
	VPOR     Y3, Y2, Y2    \
	VPOR     Y2, Y8, Y8    \
	VPXOR    Y1, Y0, Y0    \
	VPSUBQ   Y1, Y0, Y0    \
	VMOVDQU  Y0, (DI)(BX*8)

// func packedAVX2(low *[512]int64, data unsafe.Pointer, starts *[512]uint32, count int, plan *vectorPlan) bool
TEXT ·packedAVX2(SB), NOSPLIT, $0-41
	MOVQ low+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ starts+16(FP), DX
	MOVQ count+24(FP), CX
	MOVQ plan+32(FP), R8
	SETUP
	SPREAD($0x0164016401640164, X10, Y10)
	SPREAD($0x0001271000012710, X9, Y9)
	SPREAD($100000000, X7, Y7)

loop:
	LOAD

	// With the sign dropped, each byte's high half is the units of a pair of
	// digits whose tens are the low half of the byte before.
	VPAND    Y12, Y0, Y1
	VPSRLQ   $4, Y0, Y0
	VPAND    Y12, Y0, Y0
	VPSLLQ   $8, Y1, Y2
	VPMAXUB  Y0, Y2, Y3
	VPSUBUSB Y11, Y3, Y3
	VPOR     Y3, Y8, Y8
	VPADDB   Y2, Y2, Y2
	VPADDB   Y2, Y0, Y0
	VPSLLQ   $2, Y2, Y2
	VPADDB   Y2, Y0, Y0

	// Pairs to fours, to eights, to sixteen.
	VPMADDUBSW Y10, Y0, Y0
	VPMADDWD   Y9, Y0, Y0
	VPMULUDQ   Y7, Y0, Y2
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y2, Y0, Y0
	STORE
	ADDQ       $4, BX
	CMPQ       BX, CX
	JLT        loop
	VPTEST     Y8, Y8
	SETEQ      ret+40(FP)
	VZEROUPPER
	RET

// func zonedAVX2(low *[512]int64, data unsafe.Pointer, starts *[512]uint32, count int, plan *vectorPlan) bool
TEXT ·zonedAVX2(SB), NOSPLIT, $0-41
	MOVQ low+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ starts+16(FP), DX
	MOVQ count+24(FP), CX
	MOVQ plan+32(FP), R8
	SETUP
	SPREAD($0x010A010A010A010A, X10, Y10)
	SPREAD($0x0001006400010064, X9, Y9)
	SPREAD($10000, X7, Y7)
	SPREAD($0x0FFFFFFFFFFFFFFF, X6, Y6)
	VPBROADCASTQ vectorPlan_zeros(R8), Y5

loop:
	LOAD
	VPSRLQ   $4, Y0, Y1
	VPAND    Y12, Y1, Y1
	VPXOR    Y5, Y0, Y0
	VPAND    Y6, Y0, Y0
	VPSUBUSB Y11, Y0, Y3
	VPOR     Y3, Y8, Y8

	// Digits to pairs, to fours, to eight.
	VPMADDUBSW Y10, Y0, Y0
	VPMADDWD   Y9, Y0, Y0
	VPMULUDQ   Y7, Y0, Y2
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y2, Y0, Y0
	STORE
	ADDQ       $4, BX
	CMPQ       BX, CX
	JLT        loop
	VPTEST     Y8, Y8
	SETEQ      ret+40(FP)
	VZEROUPPER
	RET

// The days of months 0 to 15.
DATA  monthDays<>+0(SB)/8, $0x1F1E1F1E1F1C1F00
DATA  monthDays<>+8(SB)/8, $0x0000001F1E1F1E1F
GLOBL monthDays<>(SB), RODATA|NOPTR, $16

// func realDaysAVX2(low *[512]int64, count int) bool
TEXT ·realDaysAVX2(SB), NOSPLIT, $0-17
	MOVQ           low+0(FP), SI
	MOVQ           count+8(FP), CX
	VBROADCASTI128 monthDays<>(SB), Y15
	SPREAD($10000, X14, Y14)
	SPREAD($99999999, X13, Y13)
	SPREAD($0xD1B71759, X12, Y12) // 2^45 / 10000, rounded up
	SPREAD($5243, X11, Y11)       // 2^19 / 100, rounded up
	SPREAD($100, X10, Y10)
	SPREAD($15, X9, Y9)
	VPXOR          Y8, Y8, Y8
	VPXOR          Y7, Y7, Y7
	XORQ           BX, BX

loop:
	VMOVDQU  (SI)(BX*8), Y0
	VPCMPGTQ Y0, Y14, Y1
	VPCMPGTQ Y13, Y0, Y2
	VPOR     Y2, Y1, Y3

	// Y0 becomes MMDD, and then the day; Y1 the month, and then its days.
	VPMULUDQ Y12, Y0, Y1
	VPSRLQ   $45, Y1, Y1
	VPMULUDQ Y14, Y1, Y1
	VPSUBQ   Y1, Y0, Y0
	VPMULUDQ Y11, Y0, Y1
	VPSRLQ   $19, Y1, Y1
	VPMULUDQ Y10, Y1, Y2
	VPSUBQ   Y2, Y0, Y0
	VPMINUD  Y9, Y1, Y1
	VPSHUFB  Y1, Y15, Y1
	VPCMPGTQ Y1, Y0, Y1
	VPCMPEQQ Y7, Y0, Y0
	VPOR     Y1, Y0, Y0
	VPOR     Y3, Y0, Y0
	VPOR     Y0, Y8, Y8
	ADDQ     $4, BX
	CMPQ     BX, CX
	JLT      loop
	VPTEST   Y8, Y8
	SETEQ    ret+16(FP)
	VZEROUPPER
	RET
