// What one walk through a function tells of its variables.

#pragma once

#include "nodes.h"

namespace acclower {

// What `node` assigns to, if anything.
inline Expr *targetOf(Stmt *node) {
  if (auto *binary = dyn_cast<BinaryOperator>(node))
    return binary->isAssignmentOp() ? binary->getLHS()->IgnoreParens() : 0;
  auto *unary = dyn_cast<UnaryOperator>(node);
  return unary && unary->isIncrementDecrementOp()
             ? unary->getSubExpr()->IgnoreParens()
             : nullptr;
}

// The structure or array of which `object` is a part, unless a pointer leads to
// it.
inline Expr *holderOf(Expr *object) {
  Expr *holder = nullptr;
  if (auto *member = dyn_cast<MemberExpr>(object))
    holder = member->getBase();
  else if (auto *element = dyn_cast<ArraySubscriptExpr>(object))
    holder = element->getBase();
  else if (auto *section = dyn_cast<ArraySectionExpr>(object))
    holder = section->getBase();
  else if (auto *unary = dyn_cast<UnaryOperator>(object);
           unary && unary->getOpcode() != UO_Deref)
    holder = unary->getSubExpr();
  holder = holder ? holder->IgnoreParenImpCasts() : nullptr;
  return holder && !holder->getType()->isPointerType() ? holder : nullptr;
}

// The variable that `object` is, or is a part of.
inline VarDecl *ownerOf(Expr *object) {
  Expr *holder = holderOf(object->IgnoreParens());
  return holder ? ownerOf(holder) : variableOf(object);
}

// `loop` without the hints before it.
inline Stmt *withoutHints(Stmt *loop) {
  auto *hinted = dyn_cast_or_null<AttributedStmt>(loop);
  return hinted ? withoutHints(hinted->getSubStmt()) : loop;
}

// How many nested loops the clauses would join.
inline unsigned depthOf(ASTContext &ast,
                        ArrayRef<const OpenACCClause *> clauses) {
  uint64_t depth = 1;
  for (const OpenACCClause *clause : clauses) {
    if (auto *tile = dyn_cast<OpenACCTileClause>(clause))
      depth = std::max<uint64_t>(depth, tile->getSizeExprs().size());
    else if (auto *collapse = dyn_cast<OpenACCCollapseClause>(clause))
      depth = std::max(
          depth,
          collapse->getLoopCount()->EvaluateKnownConstInt(ast).getZExtValue());
  }
  return depth;
}

// The loops of a directive: `loop`, the first loop in that, and so on.
inline SmallVector<Stmt *> loopsOf(Stmt *loop, unsigned depth) {
  SmallVector<Stmt *> loops;
  walk(loop, [&](Stmt *node) {
    bool isNext =
        loops.size() < depth && isa<ForStmt, WhileStmt, DoStmt>(node) &&
        (loops.empty() ||
         contains(loops.back(), [&](Stmt *inner) { return inner == node; }));
    if (isNext)
      loops.push_back(node);
    return loops.size() < depth && !isa<OpenACCConstructStmt>(node);
  });
  return loops;
}

// Where a `for` assigns a first value to the variable that it then steps, if
// that is declared outside it.
inline Expr *outerIndexOf(Stmt *node) {
  auto *loop = dyn_cast<ForStmt>(node);
  Expr *index = nullptr;
  walk(loop ? dyn_cast_or_null<Expr>(loop->getInit()) : nullptr,
       [&](Stmt *start) {
         VarDecl *variable = variableOf(targetOf(start));
         auto steps = [&](Stmt *step) {
           return variableOf(targetOf(step)) == variable;
         };
         auto *assignment = dyn_cast<BinaryOperator>(start);
         if (!index && variable && assignment &&
             assignment->getOpcode() == BO_Assign &&
             !mentions(assignment->getRHS(), variable) &&
             (!loop->getInc() || contains(loop->getInc(), steps)))
           index = targetOf(start);
         return !index;
       });
  return index;
}

class Variables {
public:
  Variables() = default;

  Variables(ASTContext &ast, Stmt *function) { search(ast, function, 0); }

  // Whether a pointer or another function may reach `variable`.
  bool isExposed(VarDecl *variable) const {
    return !variable->hasLocalStorage() || exposed.contains(variable);
  }

  void addCopy(VarDecl *copy, VarDecl *original) {
    if (isExposed(original))
      exposed.insert(copy);
  }

  // Whether `variable` may have been given a value when `directive` is reached.
  bool hasValue(VarDecl *variable, Stmt *directive) const {
    auto write = firstWrites.find(variable);
    return isExposed(variable) || isa<ParmVarDecl>(variable) ||
           variable->hasInit() || shadowed.contains({variable, directive}) ||
           (write != firstWrites.end() &&
            write->second < positions.lookup(directive));
  }

private:
  llvm::DenseSet<VarDecl *> exposed;
  // Nodes are numbered in order. A write in a loop counts from the loop's
  // start.
  unsigned count = 0;
  llvm::DenseMap<VarDecl *, unsigned> firstWrites;
  llvm::DenseMap<Stmt *, unsigned> positions;
  // The indices of the loop directives that are being searched.
  SmallVector<VarDecl *> indices;
  // Each directive whose index is also that of a directive around it.
  llvm::DenseSet<std::pair<VarDecl *, Stmt *>> shadowed;

  void search(ASTContext &ast, Stmt *node, unsigned loopStart) {
    if (!node)
      return;
    unsigned position = ++count;
    if (!loopStart && isa<ForStmt, WhileStmt, DoStmt>(node))
      loopStart = position;
    VarDecl *written = variableOf(targetOf(node));
    if (written && !llvm::is_contained(indices, written))
      firstWrites.try_emplace(written, loopStart ? loopStart : position);

    size_t outerIndices = indices.size();
    if (isa<OpenACCLoopConstruct, OpenACCCombinedConstruct>(node))
      enterDirective(ast, cast<OpenACCConstructStmt>(node), position);
    search(ast, outlinedBodyOf(node), loopStart);
    for (Stmt *child : node->children()) {
      noteAddress(node, child);
      search(ast, child, loopStart);
    }
    indices.truncate(outerIndices);
  }

  void enterDirective(ASTContext &ast, OpenACCConstructStmt *directive,
                      unsigned position) {
    Stmt *node = directive;
    positions[node] = position;
    unsigned depth = depthOf(ast, directive->clauses());
    for (Stmt *loop : loopsOf(*node->child_begin(), depth)) {
      VarDecl *index = variableOf(outerIndexOf(loop));
      if (llvm::is_contained(indices, index))
        shadowed.insert({index, node});
      indices.push_back(index);
    }
  }

  void noteAddress(Stmt *parent, Stmt *child) {
    auto *unary = dyn_cast<UnaryOperator>(parent);
    auto *decay = dyn_cast_or_null<ImplicitCastExpr>(child);
    if (decay && decay->getCastKind() == CK_ArrayToPointerDecay &&
        !isa<ArraySubscriptExpr>(parent))
      exposed.insert(ownerOf(decay->getSubExpr()));
    else if ((unary && unary->getOpcode() == UO_AddrOf) || isa<AsmStmt>(parent))
      exposed.insert(ownerOf(cast<Expr>(child)));
  }
};

} // namespace acclower
