// Whether running some code may change the value of an expression, such as a
// loop's limit. Calls are followed into the functions that are already defined.

#pragma once

#include "references.h"
#include "variables.h"

#include "llvm/ADT/SetVector.h"

namespace acclower {

// How far a loop is believed to leave its header alone. A loop that is not
// counted runs in order, so doubt costs nothing only if it does so anyway.
enum class Trust {
  // It runs in order.
  None,
  // It has no directive. What it steps through is an array, and so no scalar.
  Plain,
  // It has a directive, which promises a count, but may yet run in order. What
  // it steps through is no other variable's, unless two plain pointers lead to
  // one type. A function that is defined elsewhere changes only what it is
  // given.
  Auto,
  // It is independent, so only an assignment to the very same object counts.
  Independent,
};

inline bool areAlike(ASTContext &ast, Expr *left, Expr *right) {
  llvm::FoldingSetNodeID a, b;
  left->IgnoreParenImpCasts()->Profile(a, ast, true);
  right->IgnoreParenImpCasts()->Profile(b, ast, true);
  return a == b;
}

// The objects that some code reads and writes. Null is any that is exposed.
struct Effects {
  llvm::SmallSetVector<Expr *, 8> reads, writes;

  Effects(Stmt *code, Trust trust) : trust(trust) { add(code, false); }

private:
  Trust trust;
  llvm::SmallPtrSet<Stmt *, 4> callees;

  void add(Stmt *code, bool isCallee) {
    auto note = [&](auto &list, Expr *object) {
      VarDecl *owner = ownerOf(object);
      if (!isCallee || !owner || !owner->hasLocalStorage())
        list.insert(object->IgnoreParens());
    };
    walk(code, [&](Stmt *node) {
      auto *load = dyn_cast<ImplicitCastExpr>(node);
      if (load && load->getCastKind() == CK_LValueToRValue) {
        note(reads, load->getSubExpr());
      } else if (Expr *target = targetOf(node)) {
        note(writes, target);
      } else if (auto *call = dyn_cast<CallExpr>(node)) {
        addCall(call);
      } else if (isa<AsmStmt, AtomicExpr>(node)) {
        addUnknown();
      }
      return !isMarker(node);
    });
  }

  void addCall(CallExpr *call) {
    FunctionDecl *callee = call->getDirectCallee();
    if (trust == Trust::Independent ||
        (callee && callee->getName().starts_with("__acclower_")))
      return;
    if (Stmt *body = callee ? callee->getBody() : nullptr) {
      if (callees.insert(body).second)
        add(body, true);
      return;
    }
    bool takesPointer = llvm::any_of(call->arguments(), [](Expr *argument) {
      return argument->getType()->isPointerType() &&
             !isa<StringLiteral>(argument->IgnoreParenImpCasts());
    });
    bool isTrusted = call->getBuiltinCallee() || trust == Trust::Auto ||
                     (callee && callee->hasAttr<ConstAttr>());
    if (takesPointer || !isTrusted)
      addUnknown();
  }

  void addUnknown() {
    if (trust != Trust::Independent) {
      reads.insert(nullptr);
      writes.insert(nullptr);
    }
  }
};

// Judges what one loop's body does.
class Body {
public:
  Body(ASTContext &ast, const Variables &variables, Stmt *code, VarDecl *index,
       Trust trust)
      : ast(ast), variables(variables), code(code), trust(trust),
        effects(code, trust) {
    varying.insert(index);
    walk(code, [&](Stmt *node) {
      varying.insert(variableOf(targetOf(node)));
      if (auto *declaration = dyn_cast<DeclStmt>(node))
        varying.insert_range(declaration->decls());
      return true;
    });
  }

  // Counts `object` among what it writes.
  void alsoWrites(Expr *object) { effects.writes.insert(object); }

  bool mayChange(Expr *value) const {
    Effects own(value, trust);
    return llvm::any_of(own.reads, [&](Expr *read) {
      if (read && trust != Trust::Independent &&
          read->getType().isVolatileQualified())
        return true;
      return llvm::any_of(effects.writes,
                          [&](Expr *write) { return mayMeet(write, read); });
    });
  }

  // Whether it may read the variable `name` through a pointer or in a callee.
  bool mayReadUnnamed(Expr *name) const {
    llvm::SmallPtrSet<Stmt *, 16> named;
    walk(code, [&](Stmt *node) {
      if (variableOf(node) == variableOf(name))
        named.insert(node);
      return true;
    });
    return llvm::any_of(effects.reads, [&](Expr *read) {
      return !named.contains(read) && mayMeet(read, name);
    });
  }

private:
  ASTContext &ast;
  const Variables &variables;
  Stmt *code;
  Trust trust;
  Effects effects;
  // The index, and the variables that it declares or assigns.
  llvm::DenseSet<Decl *> varying;

  // Whether the body's access to `touched` may be one to `object`.
  bool mayMeet(Expr *touched, Expr *object) const {
    auto isExposed = [&](Expr *part) {
      VarDecl *owner = part ? ownerOf(part) : nullptr;
      return !owner ||
             (variables.isExposed(owner) && !owner->getType().isConstant(ast));
    };
    if (!touched || !object)
      return isExposed(touched) && isExposed(object);
    if (trust == Trust::Independent) {
      for (Expr *part = object; part; part = holderOf(part))
        if (areAlike(ast, touched, part))
          return true;
      return false;
    }
    VarDecl *a = ownerOf(touched), *b = ownerOf(object);
    if (a && b)
      return a == b && !areOtherMembers(touched, object);
    if (isScalarAndMember(touched, object) ||
        isScalarAndMember(object, touched))
      return false;
    return isExposed(touched) && isExposed(object) &&
           !areOtherMembers(touched, object) &&
           !areOtherTypes(touched, object) && !isOtherArray(touched, object);
  }

  static bool isScalarAndMember(Expr *left, Expr *right) {
    return isa<DeclRefExpr>(left) && left->getType()->isScalarType() &&
           isa<MemberExpr>(right);
  }

  static bool areOtherMembers(Expr *left, Expr *right) {
    for (Expr *a = left; a; a = holderOf(a))
      for (Expr *b = right; b; b = holderOf(b)) {
        FieldDecl *x = fieldOf(a), *y = fieldOf(b);
        if (x && y && x != y && x->getParent() == y->getParent())
          return !x->getParent()->isUnion();
      }
    return false;
  }

  static FieldDecl *fieldOf(Expr *object) {
    auto *member = dyn_cast<MemberExpr>(object);
    return member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  }

  // Outside a union, a real number is never a part of anything else.
  static bool areOtherTypes(Expr *left, Expr *right) {
    for (Expr *object : {left, right})
      for (Expr *part = object; part; part = holderOf(part))
        if (fieldOf(part) && fieldOf(part)->getParent()->isUnion())
          return false;
    QualType other = right->getType();
    return left->getType()->isRealFloatingType() &&
           (other->isIntegerType() || other->isPointerType());
  }

  bool isOtherArray(Expr *touched, Expr *object) const {
    if (trust == Trust::None || !hasVaryingSubscript(touched))
      return false;
    if (isa<DeclRefExpr>(object) ||
        (isa<MemberExpr>(object) && isa<ArraySubscriptExpr>(touched) &&
         !touched->getType()->isRecordType()))
      return true;
    VarDecl *a = variableOf(rootOf(touched)), *b = variableOf(rootOf(object));
    if (trust != Trust::Auto || a == b)
      return false;
    QualType stored = touched->getType();
    if (!stored->isCharType() &&
        ast.getTypeSize(stored) != ast.getTypeSize(object->getType()))
      return true;
    return a && b &&
           (a->getType().isRestrictQualified() ||
            b->getType().isRestrictQualified() || (isOwn(a) && isOwn(b)));
  }

  // Whether it is an array, or starts as a new allocation.
  static bool isOwn(VarDecl *variable) {
    Expr *first = variable->getInit();
    auto *call =
        first ? dyn_cast<CallExpr>(first->IgnoreParenCasts()) : nullptr;
    FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    return variable->getType()->isArrayType() ||
           (callee && callee->hasAttr<RestrictAttr>());
  }

  bool hasVaryingSubscript(Expr *object) const {
    return contains(object, [&](Stmt *node) {
      VarDecl *variable = variableOf(node);
      return variable && variable->getType()->isIntegerType() &&
             varying.contains(variable);
    });
  }
};

} // namespace acclower
