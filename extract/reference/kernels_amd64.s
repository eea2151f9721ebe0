//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// FETCH does ROW for each of the rows, four to a turn while it can. R8 has the
// cells, R9 their stride, CX their surplus bits and R10 a mask of the others.
// It prefetches for later rows while R12 or more are left.
#define FETCH(ROW) \
	MOVQ integers_cells(AX), R8  \
	MOVQ integers_stride(AX), R9 \
	MOVQ integers_size(AX), CX   \
	SHLQ $3, CX                  \
	NEGQ CX                      \
	MOVQ $-1, R10                \
	SHRQ CX, R10                 \
	MOVL $32, R12                \
	CMPQ (integers_cells+8)(AX), $const_cachedCells \
	CMOVQLT R11, R12             \
	JMP  enter                   \
four:                            \
	CMPQ R11, R12                \
	JLT  rows                    \
	AHEAD(64)                    \
	AHEAD(66)                    \
	AHEAD(68)                    \
	AHEAD(70)                    \
rows:                            \
	ROW(0)                       \
	ROW(2)                       \
	ROW(4)                       \
	ROW(6)                       \
	ADDQ $8, SI                  \
enter:                           \
	SUBQ $4, R11                 \
	JGE  four                    \
	ADDQ $4, R11                 \
	JZ   done                    \
one:                             \
	ROW(0)                       \
	ADDQ $2, SI                  \
	DECQ R11                     \
	JNZ  one                     \
done:                            \
	RET

#define AHEAD(at) \
	MOVWLZX    at(SI), BX     \
	MOVL       (DX)(BX*4), AX \
	IMULQ      R9, AX         \
	PREFETCHT0 (R8)(AX*1)

#define NUMBER(at) \
	MOVWLZX at(SI), BX     \
	MOVL    (DX)(BX*4), AX \
	IMULQ   R9, AX         \
	MOVQ    (R8)(AX*1), AX \
	SHLQ    CX, AX         \
	SARQ    CX, AX         \
	MOVQ    AX, (DI)(BX*8)

#define CODE(at) \
	MOVWLZX at(SI), BX     \
	MOVL    (DX)(BX*4), AX \
	IMULQ   R9, AX         \
	MOVL    (R8)(AX*1), AX \
	ANDL    R10, AX        \
	MOVL    AX, (DI)(BX*4)

// func fetchNumbersAMD64(a *integers, dst, hits, rows)
TEXT ·fetchNumbersAMD64(SB), NOSPLIT, $0-48
	MOVQ a+0(FP), AX
	MOVQ dst+8(FP), DI
	MOVQ hits+16(FP), DX
	MOVQ rows_base+24(FP), SI
	MOVQ rows_len+32(FP), R11
	FETCH(NUMBER)

// func fetchCodesAMD64(a *integers, dst, hits, rows)
TEXT ·fetchCodesAMD64(SB), NOSPLIT, $0-48
	MOVQ a+0(FP), AX
	MOVQ dst+8(FP), DI
	MOVQ hits+16(FP), DX
	MOVQ rows_base+24(FP), SI
	MOVQ rows_len+32(FP), R11
	FETCH(CODE)

// func countVersionsAMD64(all []fewVersions, asOf, mirror, rows, hits) (crowded bool)
TEXT ·countVersionsAMD64(SB), NOSPLIT, $0-73
	MOVQ all_base+0(FP), R8
	MOVQ asOf+24(FP), R9
	MOVQ mirror+32(FP), R10
	MOVQ rows_base+40(FP), SI
	MOVQ rows_len+48(FP), CX
	MOVQ hits+64(FP), DI
	XORL R11, R11
	LEAQ (SI)(CX*2), SI
	NEGQ CX
	JZ   done

loop:
	CMPQ       CX, $-24
	JGE        row
	MOVWLZX    (2*24)(SI)(CX*2), BX
	MOVL       (DI)(BX*4), AX
	SHLQ       $5, AX
	PREFETCHT0 (R8)(AX*1)

row:
	MOVWLZX (SI)(CX*2), BX
	MOVL    (DI)(BX*4), AX
	SHLQ    $5, AX
	MOVQ    (R9)(BX*8), DX
	XORQ    R10, DX
	MOVLQSX DX, R12
	CMPQ    DX, R12
	JNE     clamp

compare:
	// The first start that is past the date ends the count.
	// The hit for a count of 0 lies where the last start does, so it is masked.
	MOVQ     DX, X0
	PSHUFD   $0, X0, X0
	MOVOU    (R8)(AX*1), X1
	PCMPGTL  X0, X1
	MOVMSKPS X1, DX
	ORL      $16, DX
	BSFL     DX, DX
	ADDQ     R8, AX
	MOVL     12(AX)(DX*4), AX
	TESTL    DX, DX
	CMOVLEQ  DX, AX
	MOVL     AX, (DI)(BX*4)
	ORL      AX, R11
	INCQ     CX
	JNZ      loop

done:
	SHRL $31, R11
	MOVB R11, crowded+72(FP)
	RET

clamp:
	SARQ $63, DX
	XORL $0x7FFFFFFF, DX
	JMP  compare
