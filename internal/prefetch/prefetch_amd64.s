#include "textflag.h"

// func each(base unsafe.Pointer, stride int, indexes []int32)
TEXT ·each(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ indexes_base+16(FP), SI
	MOVQ indexes_len+24(FP), CX
	LEAQ (SI)(CX*4), SI
	NEGQ CX
	JZ   done

loop:
	MOVL       (SI)(CX*4), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	INCQ       CX
	JNZ        loop

done:
	RET

// func listed(base unsafe.Pointer, stride int, indexes *[vector.Size]int32, rows vector.Rows)
TEXT ·listed(SB), NOSPLIT, $0-48
	MOVQ base+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ indexes+16(FP), BX
	MOVQ rows_base+24(FP), SI
	MOVQ rows_len+32(FP), CX
	LEAQ (SI)(CX*2), SI
	NEGQ CX
	JZ   done

loop:
	MOVWLZX    (SI)(CX*2), AX
	MOVL       (BX)(AX*4), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	INCQ       CX
	JNZ        loop

done:
	RET
