// Questions about FIR's types and attributes, which have no C API.

#include "flang/Optimizer/CodeGen/TypeConverter.h"
#include "flang/Optimizer/Dialect/FIRAttr.h"
#include "flang/Optimizer/Dialect/FIRType.h"
#include "flang/Optimizer/HLFIR/HLFIRDialect.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

// Whether `type`, or a component at any depth, is `wanted`.
static bool leadsTo(bool (*wanted)(mlir::Type), mlir::Type type,
                    llvm::DenseSet<mlir::Type> &&seen = {}) {
  auto record =
      mlir::dyn_cast<fir::RecordType>(fir::getFortranElementType(type));
  return wanted(type) ||
         (record && seen.insert(record).second &&
          llvm::any_of(record.getTypeList(), [&](const auto &component) {
            return leadsTo(wanted, component.second, std::move(seen));
          }));
}

static bool isProcedure(mlir::Type type) {
  return mlir::isa<fir::BoxProcType>(type);
}

static bool mayHoldAddress(mlir::Type type) {
  return fir::isPointerType(type) || fir::isPolymorphicType(type) ||
         fir::isa_builtin_cptr_type(type);
}

extern "C" {

// What a reference points at, or a null type.
MlirType acclowerPointee(MlirType type) {
  return wrap(fir::dyn_cast_ptrEleTy(unwrap(type)));
}

// What a descriptor describes, or a null type.
MlirType acclowerDescribed(MlirType type) {
  auto box = mlir::dyn_cast<fir::BaseBoxType>(unwrap(type));
  return wrap(box ? fir::unwrapRefType(box.getEleTy()) : mlir::Type());
}

MlirType acclowerElement(MlirType type) {
  return wrap(fir::unwrapSequenceType(unwrap(type)));
}

// Negative if the rank is assumed.
int32_t acclowerRank(MlirType type) {
  auto array = mlir::dyn_cast<fir::SequenceType>(unwrap(type));
  return !array ? 0 : array.hasUnknownShape() ? -1 : array.getDimension();
}

// Negative if the extent is not constant.
int64_t acclowerExtent(MlirType array, int32_t dimension) {
  return mlir::cast<fir::SequenceType>(unwrap(array)).getShape()[dimension];
}

// The bytes of one character, or 0 if `type` is no string.
int32_t acclowerCharacterKind(MlirType type) {
  auto string = mlir::dyn_cast<fir::CharacterType>(unwrap(type));
  return string ? string.getFKind() : 0;
}

// The type of a record's component, or a null type.
MlirType acclowerComponent(MlirType type, MlirStringRef name) {
  auto record = mlir::dyn_cast<fir::RecordType>(unwrap(type));
  return wrap(record ? record.getType(unwrap(name)) : mlir::Type());
}

// The name of one of a record's components, or an empty string after the last.
MlirStringRef acclowerComponentName(MlirType type, size_t index) {
  auto record = mlir::dyn_cast<fir::RecordType>(unwrap(type));
  if (!record || index >= record.getTypeList().size())
    return wrap(llvm::StringRef(""));
  auto name = record.getTypeList()[index].first;
  return wrap(mlir::StringAttr::get(record.getContext(), name).getValue());
}

// Negative if it is not constant, or `type` is no string.
int64_t acclowerCharacterLength(MlirType type) {
  auto string = mlir::dyn_cast<fir::CharacterType>(unwrap(type));
  return string && string.hasConstantLen() ? string.getLen() : -1;
}

// Mirrors `Trait` in types.rs.
bool acclowerHasTrait(MlirType raw, int32_t trait) {
  using mlir::Type;
  static bool (*const tests[])(Type) = {
      [](Type type) { return mlir::isa<fir::RecordType>(type); },
      fir::isPolymorphicType,
      fir::isAllocatableType,
      fir::isPointerType,
      fir::hasDynamicSize,
      fir::isRecordWithAllocatableMember,
      fir::isa_trivial,
      [](Type type) { return mlir::isa<fir::LogicalType>(type); },
      [](Type type) { return mlir::isa<fir::BoxCharType>(type); },
      isProcedure,
      [](Type type) { return leadsTo(isProcedure, type); },
      [](Type type) { return leadsTo(mayHoldAddress, type); },
      [](Type type) { return mlir::isa<mlir::TupleType>(type); },
      [](Type type) { return mlir::isa<fir::PointerType>(type); },
      [](Type type) { return mlir::isa<hlfir::ExprType>(type); },
  };
  return tests[trait](unwrap(raw));
}

// The array or scalar that a variable or an expression stands for.
MlirType acclowerData(MlirType type) {
  return wrap(hlfir::getFortranElementOrSequenceType(unwrap(type)));
}

MlirType acclowerArrayOf(MlirType element, size_t rank) {
  fir::SequenceType::Shape shape(rank, fir::SequenceType::getUnknownExtent());
  return wrap(fir::SequenceType::get(shape, unwrap(element)));
}

MlirType acclowerHeapOf(MlirType type) {
  return wrap(fir::HeapType::get(unwrap(type)));
}

// The bits of a variable's or a procedure's attributes; 0 for anything else.
uint32_t acclowerFlagBits(MlirAttribute raw) {
  if (auto flags = mlir::dyn_cast<fir::FortranVariableFlagsAttr>(unwrap(raw)))
    return static_cast<uint32_t>(flags.getFlags());
  auto flags = mlir::dyn_cast<fir::FortranProcedureFlagsEnumAttr>(unwrap(raw));
  return flags ? static_cast<uint32_t>(flags.getValue()) : 0;
}

MlirAttribute acclowerVariableFlags(MlirContext context, uint32_t bits) {
  return wrap(fir::FortranVariableFlagsAttr::get(
      unwrap(context), static_cast<fir::FortranVariableFlagsEnum>(bits)));
}

// `Flag` and `Promise` in flags.rs number the bits.
using Variable = fir::FortranVariableFlagsEnum;
static_assert(static_cast<int>(Variable::pointer) == 1 << 9 &&
              static_cast<int>(Variable::cray_pointee) == 1 << 16 &&
              static_cast<int>(fir::FortranProcedureFlagsEnum::bind_c) ==
                  1 << 4);

MlirType acclowerReferenceTo(MlirType type) {
  return wrap(fir::ReferenceType::get(unwrap(type)));
}

MlirType acclowerBoxOf(MlirType type) {
  return wrap(fir::BoxType::get(unwrap(type)));
}

// The bytes of an LLVM type.
int64_t acclowerStoredBytes(MlirOperation op, MlirType type) {
  return mlir::DataLayout::closest(unwrap(op)).getTypeSize(unwrap(type));
}

// The LLVM type that a `type` is stored as, or a null type.
MlirType acclowerStoredAs(MlirOperation root, MlirType type) {
  auto module = mlir::cast<mlir::ModuleOp>(unwrap(root));
  mlir::DataLayout layout(module);
  fir::LLVMTypeConverter converter(module, false, false, layout);
  if (auto box = mlir::dyn_cast<fir::BaseBoxType>(unwrap(type)))
    return wrap(converter.convertBoxTypeAsStruct(box));
  return wrap(converter.convertType(unwrap(type)));
}
}
