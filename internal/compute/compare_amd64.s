#include "textflag.h"

// FOUR shifts the answers for four pairs into the low end of AX.
#define FOUR(compare, at) \
	VMOVDQU   (at)(SI), Y0     \
	compare   (at)(DI), Y0, Y0 \
	VMOVMSKPD Y0, BX           \
	SHLQ      $4, AX           \
	ORQ       BX, AX

#define SIXTEEN(compare, at) \
	FOUR(compare, at+96) \
	FOUR(compare, at+64) \
	FOUR(compare, at+32) \
	FOUR(compare, at)

#define SIXTYFOUR(compare) \
	XORL AX, AX           \
	SIXTEEN(compare, 384) \
	SIXTEEN(compare, 256) \
	SIXTEEN(compare, 128) \
	SIXTEEN(compare, 0)   \
	VZEROUPPER

TEXT ·greater64AVX2(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	SIXTYFOUR(VPCMPGTQ)
	MOVQ AX, ret+16(FP)
	RET

TEXT ·equal64AVX2(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	SIXTYFOUR(VPCMPEQQ)
	MOVQ AX, ret+16(FP)
	RET
