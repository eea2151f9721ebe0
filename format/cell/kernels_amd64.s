//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// Stores are no wider than they must be: on Zen 4 an unaligned one costs about
// 1 cycle for 8 bytes, 1.5 for 16 and 4 for 32.

#define FOUR(name, word) \
	DATA name<>+0(SB)/8, $word;  \
	DATA name<>+8(SB)/8, $word;  \
	DATA name<>+16(SB)/8, $word; \
	DATA name<>+24(SB)/8, $word; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

FOUR(largest, 99999999999999)
FOUR(twoTo52, 0x4330000000000000)
FOUR(oneAndHalfTimesTwoTo52, 0x4338000000000000)
FOUR(nearlyHalfOf1e8, 0x4187D783FC000000)        // 49999999.5
FOUR(inverseOf1e8, 0x3E45798EE2308C3A)
FOUR(tenTo8, 100000000)
FOUR(inverseOf1e4, 0xD1B71759)                   // times 2^45
FOUR(tenTo4, 10000)
FOUR(inverseOf100, 0x147B147B147B147B)           // times 2^19
FOUR(hundred, 0x0064006400640064)
FOUR(inverseOf10, 0x199A199A199A199A)            // times 2^16
FOUR(tensUp, 0x09FF09FF09FF09FF)                 // 10*256 - 1
FOUR(minus, 0x2D2D2D2D2D2D2D2D)
FOUR(eachByte, 0x0101010101010101)
FOUR(fourSlots, 64)
FOUR(wholeSlot, 0x1000000000)                    // as a span's length

// Four values lie in their slots in the order 0, 2, 1, 3.
DATA slotStarts<>+0(SB)/8, $0
DATA slotStarts<>+8(SB)/8, $32
DATA slotStarts<>+16(SB)/8, $16
DATA slotStarts<>+24(SB)/8, $48
GLOBL slotStarts<>(SB), RODATA|NOPTR, $32

// carryOn spreads the last byte of a slot's first word over its second.
DATA carryOn<>+0(SB)/8, $0x8080808080808080
DATA carryOn<>+8(SB)/8, $0x0707070707070707
DATA carryOn<>+16(SB)/8, $0x8080808080808080
DATA carryOn<>+24(SB)/8, $0x0707070707070707
GLOBL carryOn<>(SB), RODATA|NOPTR, $32

// SHOW turns two values' digits into characters, with minus signs in all the
// places before the first that is shown. It counts those places in each word.
#define SHOW(digits, count, shown) \
	VPSHUFB   Y12, digits, digits;              \
	VPOR      picture_kept(AX), digits, shown;  \
	VPCMPGTB  Y14, shown, shown;                \
	VPSUBQ    shown, Y14, count;                \
	VPOR      count, shown, shown;              \
	VPSHUFB   carryOn<>(SB), shown, count;      \
	VPOR      count, shown, shown;              \
	VPOR      Y13, digits, digits;              \
	VPBLENDVB shown, digits, Y15, digits;       \
	VPANDN    eachByte<>(SB), shown, count;     \
	VPSADBW   Y14, count, count

// func printSlotsAVX2(arena []byte, spans []span, values []int64, p *picture) (ok bool)
//
// Three loops pass the values on through the arena. As one, its chain of
// dependent steps would be too long for the processor to overlap the rounds.
TEXT ·printSlotsAVX2(SB), NOSPLIT, $0-81
	MOVQ  values_len+56(FP), R8
	SHLQ  $4, R8
	ADDQ  arena_base+0(FP), R8  // the end of the slots
	VPXOR Y14, Y14, Y14
	VPXOR Y4, Y4, Y4            // any value too large
	VPXOR Y5, Y5, Y5            // any value past eight digits
	MOVQ  arena_base+0(FP), DI
	MOVQ  values_base+48(FP), SI

split:
	VMOVDQU  (SI), Y0
	VPCMPGTQ Y0, Y14, Y1
	VPXOR    Y1, Y0, Y0
	VPSUBQ   Y1, Y0, Y0
	VPCMPGTQ largest<>(SB), Y0, Y1
	VPOR     Y0, Y1, Y1            // the lowest int64 is still negative
	VPOR     Y1, Y4, Y4

	// AVX2 cannot multiply 64 bits, so the first six digits are split off in
	// floating point. That is exact: below 10^14 the error is under 10^-9, and
	// the value rounded is 5*10^-9 or more from a half.
	VPOR     twoTo52<>(SB), Y0, Y1
	VSUBPD   twoTo52<>(SB), Y1, Y1
	VSUBPD   nearlyHalfOf1e8<>(SB), Y1, Y1
	VMULPD   inverseOf1e8<>(SB), Y1, Y1
	VADDPD   oneAndHalfTimesTwoTo52<>(SB), Y1, Y1
	VPMULUDQ tenTo8<>(SB), Y1, Y2
	VPXOR    oneAndHalfTimesTwoTo52<>(SB), Y1, Y1
	VPSUBQ   Y2, Y0, Y0
	VPOR     Y1, Y5, Y5
	VMOVDQU  Y1, (DI)
	VMOVDQU  Y0, 32(DI)
	ADDQ     $32, SI
	ADDQ     $64, DI
	CMPQ     DI, R8
	JB       split

	VMOVMSKPD Y4, CX
	TESTL     CX, CX
	JNE       tooLarge

	// Upper halves that are all zero are their own digits.
	MOVQ   arena_base+0(FP), DI
	MOVL   $32, CX
	VPTEST Y5, Y5
	JNE    spread
	ADDQ   $32, DI
	MOVL   $64, CX

spread:
	VMOVDQU  (DI), Y0
	VPMULUDQ inverseOf1e4<>(SB), Y0, Y1
	VPSRLQ   $45, Y1, Y1
	VPMULUDQ tenTo4<>(SB), Y1, Y2
	VPSUBD   Y2, Y0, Y0
	VPSLLQ   $32, Y0, Y0
	VPOR     Y1, Y0, Y0
	VPMULHUW inverseOf100<>(SB), Y0, Y1
	VPSRLW   $3, Y1, Y1
	VPMULLW  hundred<>(SB), Y1, Y2
	VPSUBW   Y2, Y0, Y0
	VPSLLD   $16, Y0, Y0
	VPOR     Y1, Y0, Y0
	VPMULHUW inverseOf10<>(SB), Y0, Y1
	VPMULLW  tensUp<>(SB), Y1, Y1
	VPSLLW   $8, Y0, Y0
	VPSUBW   Y1, Y0, Y0
	VMOVDQU  Y0, (DI)
	ADDQ     CX, DI
	CMPQ     DI, R8
	JB       spread

	MOVQ           arena_base+0(FP), DI
	MOVQ           spans_base+24(FP), BX
	MOVQ           values_base+48(FP), SI
	MOVQ           p+72(FP), AX
	VBROADCASTI128 picture_shuffle(AX), Y12
	VBROADCASTI128 picture_fill(AX), Y13
	VMOVDQU        minus<>(SB), Y15
	VMOVDQU        slotStarts<>(SB), Y7
	VPOR           wholeSlot<>(SB), Y7, Y7  // the spans of four whole slots

show:
	VMOVDQU     (DI), Y1
	VPUNPCKLQDQ 32(DI), Y1, Y2     // values 0 and 2
	VPUNPCKHQDQ 32(DI), Y1, Y3     // values 1 and 3
	SHOW(Y2, Y4, Y0)
	SHOW(Y3, Y5, Y1)
	VMOVDQU     Y2, (DI)
	VMOVDQU     Y3, 32(DI)
	VPCMPGTQ    (SI), Y14, Y6      // -1 if negative

	// The places skipped move a span's start and come off its length.
	VPUNPCKLQDQ Y5, Y4, Y0
	VPUNPCKHQDQ Y5, Y4, Y1
	VPADDQ      Y1, Y0, Y0
	VPADDQ      Y6, Y0, Y0
	VPSLLQ      $32, Y0, Y1
	VPADDQ      Y7, Y0, Y0
	VPSUBQ      Y1, Y0, Y0
	VMOVDQU     Y0, (BX)
	VPADDQ      fourSlots<>(SB), Y7, Y7

	ADDQ $32, SI
	ADDQ $32, BX
	ADDQ $64, DI
	CMPQ DI, R8
	JB   show
	MOVB $1, ok+80(FP)
	VZEROUPPER
	RET

tooLarge:
	MOVB $0, ok+80(FP)
	VZEROUPPER
	RET

// func packAVX2(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder, short bool) (n int, suspect bool)
TEXT ·packAVX2(SB), NOSPLIT, $0-145
	MOVQ         arena_base+0(FP), DI
	MOVQ         spans_base+24(FP), BX
	MOVQ         data_base+48(FP), R8
	MOVQ         starts_base+72(FP), R9
	MOVQ         lengths_base+96(FP), R10
	MOVQ         r+120(FP), R11
	VPBROADCASTB recoder_blank(R11), Y1
	XORL         AX, AX                   // the row
	XORL         R12, R12                 // the bytes used
	XORL         R13, R13                 // any suspect

	PCALIGN $32
value:
	MOVL    (R9)(AX*4), SI
	MOVL    (R10)(AX*4), CX
	ADDQ    R8, SI
	MOVBLZX (SI), DX
	MOVBLZX recoder_suspect(R11)(DX*1), DX
	ORL     DX, R13
	CMPL    CX, $32
	JA      long

lastBlock:
	VMOVDQU   (SI), Y0
	VMOVDQU   X0, (DI)(R12*1)
	CMPB      short+128(FP), $0
	JNE       trim
	VMOVDQU   16(SI), X2
	VMOVDQU   X2, 16(DI)(R12*1)

trim:
	VPCMPEQB  Y1, Y0, Y0
	VPMOVMSKB Y0, DX
	NOTL      DX
	BZHIL     CX, DX, DX
	LZCNTL    DX, DX
	MOVL      $32, CX
	SUBL      DX, CX

packed:
	MOVL R12, span_start(BX)(AX*8)
	MOVL CX, span_length(BX)(AX*8)
	ADDQ CX, R12
	INCQ AX
	CMPQ AX, spans_len+32(FP)
	JLT  value

	MOVQ R12, n+136(FP)
	MOVB R13, suspect+144(FP)
	VZEROUPPER
	RET

long:
	// Blanks go a block at a time, from the end.
	VPCMPEQB  -32(SI)(CX*1), Y1, Y0
	VPMOVMSKB Y0, DX
	NOTL      DX
	LZCNTL    DX, DX
	SUBL      DX, CX
	CMPL      CX, $32
	JBE       lastBlock
	CMPL      DX, $32
	JEQ       long
	LEAQ      (DI)(R12*1), R14
	XORL      DX, DX

blocks:
	VMOVDQU (SI)(DX*1), Y0
	VMOVDQU Y0, (R14)(DX*1)
	ADDQ    $32, DX
	CMPQ    DX, CX
	JB      blocks
	JMP     packed
