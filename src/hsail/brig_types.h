/* Debian's Brig.h, which names its structs as C++ does, made readable to a C compiler. */
#pragma once

typedef struct BrigUInt64 BrigUInt64;
typedef struct BrigBase BrigBase;
typedef struct BrigData BrigData;
typedef struct BrigDirectiveArgBlock BrigDirectiveArgBlock;
typedef struct BrigDirectiveComment BrigDirectiveComment;
typedef struct BrigDirectiveControl BrigDirectiveControl;
typedef struct BrigDirectiveExecutable BrigDirectiveExecutable;
typedef struct BrigDirectiveExtension BrigDirectiveExtension;
typedef struct BrigDirectiveFbarrier BrigDirectiveFbarrier;
typedef struct BrigDirectiveLabel BrigDirectiveLabel;
typedef struct BrigDirectiveLoc BrigDirectiveLoc;
typedef struct BrigDirectiveNone BrigDirectiveNone;
typedef struct BrigDirectivePragma BrigDirectivePragma;
typedef struct BrigDirectiveVariable BrigDirectiveVariable;
typedef struct BrigDirectiveModule BrigDirectiveModule;
typedef struct BrigInstBase BrigInstBase;
typedef struct BrigInstAddr BrigInstAddr;
typedef struct BrigInstAtomic BrigInstAtomic;
typedef struct BrigInstBasic BrigInstBasic;
typedef struct BrigInstBr BrigInstBr;
typedef struct BrigInstCmp BrigInstCmp;
typedef struct BrigInstCvt BrigInstCvt;
typedef struct BrigInstImage BrigInstImage;
typedef struct BrigInstLane BrigInstLane;
typedef struct BrigInstMem BrigInstMem;
typedef struct BrigInstMemFence BrigInstMemFence;
typedef struct BrigInstMod BrigInstMod;
typedef struct BrigInstQueryImage BrigInstQueryImage;
typedef struct BrigInstQuerySampler BrigInstQuerySampler;
typedef struct BrigInstQueue BrigInstQueue;
typedef struct BrigInstSeg BrigInstSeg;
typedef struct BrigInstSegCvt BrigInstSegCvt;
typedef struct BrigInstSignal BrigInstSignal;
typedef struct BrigInstSourceType BrigInstSourceType;
typedef struct BrigOperandAddress BrigOperandAddress;
typedef struct BrigOperandAlign BrigOperandAlign;
typedef struct BrigOperandCodeList BrigOperandCodeList;
typedef struct BrigOperandCodeRef BrigOperandCodeRef;
typedef struct BrigOperandConstantBytes BrigOperandConstantBytes;
typedef struct BrigOperandConstantOperandList BrigOperandConstantOperandList;
typedef struct BrigOperandConstantImage BrigOperandConstantImage;
typedef struct BrigOperandOperandList BrigOperandOperandList;
typedef struct BrigOperandRegister BrigOperandRegister;
typedef struct BrigOperandConstantSampler BrigOperandConstantSampler;
typedef struct BrigOperandString BrigOperandString;
typedef struct BrigOperandWavesize BrigOperandWavesize;
typedef struct BrigSectionHeader BrigSectionHeader;
typedef struct BrigModuleHeader BrigModuleHeader;

#include <hsa/Brig.h>
