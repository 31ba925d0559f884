// Questions about FIR's types, which have no C API.

#include "flang/Optimizer/CodeGen/TypeConverter.h"
#include "flang/Optimizer/Dialect/FIRType.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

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

// Mirrors `Trait` in types.rs.
bool acclowerHasTrait(MlirType raw, int32_t trait) {
  mlir::Type type = unwrap(raw);
  const bool answers[] = {
      mlir::isa<fir::RecordType>(type),
      fir::isPolymorphicType(type),
      fir::isAllocatableType(type),
      fir::isPointerType(type),
      fir::hasDynamicSize(type),
      fir::isRecordWithAllocatableMember(type),
  };
  return answers[trait];
}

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
