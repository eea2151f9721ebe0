#include "textflag.h"
#include "go_asm.h"

// COPY copies CX bytes from SI to DI and advances DI. All but the first block
// are left to the code at rest, which comes back to done.
#define COPY(rest, done) \
	VMOVDQU (SI), Y0; \
	VMOVDQU Y0, (DI); \
	CMPQ    CX, $32;  \
	JA      rest;     \
done:                 \
	ADDQ    CX, DI

#define COPY_REST(rest, loop, done) \
rest:                       \
	MOVL    $32, DX;        \
loop:                       \
	VMOVDQU (SI)(DX*1), Y0; \
	VMOVDQU Y0, (DI)(DX*1); \
	ADDQ    $32, DX;        \
	CMPQ    DX, CX;         \
	JB      loop;           \
	JMP     done

// func joinAVX2(dst []byte, strips []strip, rows int) (n int)
TEXT ·joinAVX2(SB), NOSPLIT, $0-64
	MOVQ   dst_base+0(FP), DI
	MOVQ   strips_base+24(FP), R8
	MOVQ   strips_len+32(FP), R9
	DECQ   R9
	IMUL3Q $strip__size, R9, R9
	ADDQ   R8, R9                 // the last strip
	MOVQ   rows+48(FP), R10
	XORL   AX, AX                 // the row

line:
	MOVQ R8, BX
	CMPQ BX, R9
	JEQ  end

	PCALIGN $32
field:
	MOVQ strip_glue(BX), SI
	MOVQ strip_glue+8(BX), CX
	COPY(longGlue, glued)
	MOVL strip_spans+span_start(BX)(AX*8), SI
	MOVL strip_spans+span_length(BX)(AX*8), CX
	ADDQ strip_data(BX), SI
	COPY(longCell, copied)
	ADDQ $strip__size, BX
	CMPQ BX, R9
	JNE  field

end:
	MOVQ strip_glue(BX), SI
	MOVQ strip_glue+8(BX), CX
	COPY(longEnd, ended)
	INCQ AX
	CMPQ AX, R10
	JLT  line

	SUBQ dst_base+0(FP), DI
	MOVQ DI, n+56(FP)
	VZEROUPPER
	RET

	COPY_REST(longGlue, glueLoop, glued)
	COPY_REST(longCell, cellLoop, copied)
	COPY_REST(longEnd, endLoop, ended)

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
FOUR(ten, 0x000A000A000A000A)
FOUR(topBit, 0x8080808080808080)
FOUR(sixteen, 0x1010101010101010)

// EIGHT_DIGITS is eightDigits on the low half of each word of n.
#define EIGHT_DIGITS(n, upper, product) \
	VPMULUDQ inverseOf1e4<>(SB), n, upper; \
	VPSRLQ   $45, upper, upper;            \
	VPMULUDQ tenTo4<>(SB), upper, product; \
	VPSUBD   product, n, n;                \
	VPSLLQ   $32, n, n;                    \
	VPOR     upper, n, n;                  \
	VPMULHUW Y8, n, upper;                 \
	VPSRLW   $3, upper, upper;             \
	VPMULLW  Y9, upper, product;           \
	VPSUBW   product, n, n;                \
	VPSLLD   $16, n, n;                    \
	VPOR     upper, n, n;                  \
	VPMULHUW Y10, n, upper;                \
	VPMULLW  Y11, upper, product;          \
	VPSUBW   product, n, n;                \
	VPSLLW   $8, n, n;                     \
	VPOR     upper, n, n

// SPAN signs value i of four and stores its span. The low half of shown has a
// bit for each place that must be shown, and AX is the first slot's offset.
#define SPAN(i, shown) \
	TZCNTL shown, CX;                 \
	MOVL   $16, DX;                   \
	MOVQ   (8*i)(SI), R12;            \
	SARQ   $63, R12;                  \
	LEAL   (16*i)(AX)(CX*1), R13;     \
	MOVB   $0x2D, -1(DI)(R13*1);      \
	ADDL   R12, R13;                  \
	SUBL   CX, DX;                    \
	SUBL   R12, DX;                   \
	MOVL   R13, (8*i+span_start)(BX); \
	MOVL   DX, (8*i+span_length)(BX)

// func printSlotsAVX2(arena []byte, spans []span, values []int64, p *picture) (ok bool)
TEXT ·printSlotsAVX2(SB), NOSPLIT, $0-81
	MOVQ           arena_base+0(FP), DI
	MOVQ           spans_base+24(FP), BX
	MOVQ           values_base+48(FP), SI
	MOVQ           values_len+56(FP), R8
	SHLQ           $4, R8
	MOVQ           p+72(FP), AX
	VBROADCASTI128 picture_shuffle(AX), Y12
	VBROADCASTI128 picture_fill(AX), Y13
	MOVL           picture_first(AX), R9
	IMUL3L         $0x10001, R9, R9
	VMOVDQU        inverseOf100<>(SB), Y8
	VMOVDQU        hundred<>(SB), Y9
	VMOVDQU        inverseOf10<>(SB), Y10
	VMOVDQU        ten<>(SB), Y11
	VPXOR          Y14, Y14, Y14
	XORL           AX, AX

four:
	VMOVDQU   (SI), Y0
	VPCMPGTQ  Y0, Y14, Y1
	VPXOR     Y1, Y0, Y0
	VPSUBQ    Y1, Y0, Y0
	VPCMPGTQ  largest<>(SB), Y0, Y1
	VPOR      Y0, Y1, Y1            // the lowest int64 is still negative
	VMOVMSKPD Y1, CX
	TESTL     CX, CX
	JNE       tooLarge

	// AVX2 cannot multiply 64 bits, so the first six digits are split off in
	// floating point. That is exact: below 10^14 the error is under 10^-9, and
	// the value rounded is 5*10^-9 or more from a half.
	VPOR     twoTo52<>(SB), Y0, Y1
	VSUBPD   twoTo52<>(SB), Y1, Y1
	VSUBPD   nearlyHalfOf1e8<>(SB), Y1, Y1
	VMULPD   inverseOf1e8<>(SB), Y1, Y1
	VADDPD   oneAndHalfTimesTwoTo52<>(SB), Y1, Y1
	VPMULUDQ tenTo8<>(SB), Y1, Y2
	VPSUBQ   Y2, Y0, Y0
	EIGHT_DIGITS(Y1, Y2, Y3)
	EIGHT_DIGITS(Y0, Y4, Y5)

	VPUNPCKLQDQ  Y0, Y1, Y2          // values 0 and 2
	VPUNPCKHQDQ  Y0, Y1, Y3          // values 1 and 3
	VPSHUFB      Y12, Y2, Y2
	VPSHUFB      Y12, Y3, Y3
	VPCMPGTB     Y14, Y2, Y4
	VPCMPGTB     Y14, Y3, Y5
	VPMOVMSKB    Y4, R10
	VPMOVMSKB    Y5, R11
	VPOR         Y13, Y2, Y2
	VPOR         Y13, Y3, Y3
	VMOVDQU      X2, (DI)(AX*1)
	VMOVDQU      X3, 16(DI)(AX*1)
	VEXTRACTI128 $1, Y2, 32(DI)(AX*1)
	VEXTRACTI128 $1, Y3, 48(DI)(AX*1)
	ORL          R9, R10
	ORL          R9, R11
	SPAN(0, R10)
	SPAN(1, R11)
	SHRL         $16, R10
	SHRL         $16, R11
	SPAN(2, R10)
	SPAN(3, R11)

	ADDQ $32, SI
	ADDQ $32, BX
	ADDQ $64, AX
	CMPQ AX, R8
	JB   four
	MOVB $1, ok+80(FP)
	VZEROUPPER
	RET

tooLarge:
	MOVB $0, ok+80(FP)
	VZEROUPPER
	RET

// func packAVX2(arena []byte, spans []span, data []byte, starts, lengths []uint32, r *recoder) (n int, suspect bool)
TEXT ·packAVX2(SB), NOSPLIT, $0-137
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

short:
	VMOVDQU   (SI), Y0
	VMOVDQU   Y0, (DI)(R12*1)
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

	MOVQ R12, n+128(FP)
	MOVB R13, suspect+136(FP)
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
	JBE       short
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

// STEP looks up one row of each half of the table. A shuffle gives 0 for a
// negative index, so a byte collects the steps of its own row and those below,
// which XOR to its entry.
#define STEP(row) \
	VMOVDQU (recoder_steps+32*row)(R11), Y4;     \
	VMOVDQU (recoder_steps+32*(row+8))(R11), Y5; \
	VPSHUFB Y0, Y4, Y4;                          \
	VPSHUFB Y1, Y5, Y5;                          \
	VPXOR   Y4, Y2, Y2;                          \
	VPXOR   Y5, Y3, Y3;                          \
	VPSUBSB Y6, Y0, Y0;                          \
	VPSUBSB Y6, Y1, Y1

// func recodeAVX2(text []byte, marks []uint32, r *recoder) (special bool)
TEXT ·recodeAVX2(SB), NOSPLIT, $0-57
	MOVQ    text_base+0(FP), DI
	MOVQ    text_len+8(FP), CX
	MOVQ    marks_base+24(FP), BX
	MOVQ    r+48(FP), R11
	VMOVDQU sixteen<>(SB), Y6
	VPXOR   Y7, Y7, Y7
	XORL    R8, R8                // the marks of the blocks before
	XORL    AX, AX                // the marks of this block
	TESTQ   CX, CX
	JEQ     done

block:
	ORL       AX, R8
	VMOVDQU   (DI), Y0
	VPXOR     topBit<>(SB), Y0, Y1
	VPXOR     Y2, Y2, Y2
	VPXOR     Y3, Y3, Y3
	STEP(0)
	STEP(1)
	STEP(2)
	STEP(3)
	STEP(4)
	STEP(5)
	STEP(6)
	STEP(7)
	VPXOR     Y3, Y2, Y2
	VMOVDQU   Y2, (DI)
	VPCMPEQB  Y7, Y2, Y2
	VPMOVMSKB Y2, AX
	MOVL      AX, (BX)
	ADDQ      $32, DI
	ADDQ      $4, BX
	SUBQ      $32, CX
	JGT       block

	ADDL  $32, CX
	BZHIL CX, AX, AX
	MOVL  AX, -4(BX)

done:
	ORL   AX, R8
	SETNE special+56(FP)
	VZEROUPPER
	RET
