// Reads the header of a `for` loop whose trips can be counted before it starts.

#pragma once

#include "references.h"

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

// Whether a pointer may lead to `variable`, which is null for other memory.
inline bool isExposed(VarDecl *variable) {
  if (!variable || !variable->hasLocalStorage())
    return true;
  Stmt *function = cast<Decl>(variable->getDeclContext())->getBody();
  bool found = false;
  walk(function, [&](Stmt *node) {
    if (auto *unary = dyn_cast<UnaryOperator>(node))
      found |= unary->getOpcode() == UO_AddrOf &&
               variableOf(unary->getSubExpr()) == variable;
    return !found && !isMarker(node);
  });
  return found;
}

// Whether running `body` may change `value`. A directive promises that it does
// not, so then only an assignment to a variable counts.
inline bool mayChange(ASTContext &ast, Stmt *body, Expr *value, bool promised) {
  auto changes = [&](Stmt *node, Expr *read) {
    VarDecl *variable = variableOf(read);
    Expr *target = targetOf(node);
    if (variable && variableOf(target) == variable)
      return true;
    if (promised || read->getType().isConstQualified())
      return false;
    if (isa<CallExpr>(node))
      return !cast<CallExpr>(node)->getBuiltinCallee() && isExposed(variable);
    if (!target || (variableOf(target) && !target->getType()->isRecordType()))
      return false;
    // An element is no variable and no member.
    if (isa<ArraySubscriptExpr>(target) && isa<DeclRefExpr, MemberExpr>(read) &&
        !target->getType()->isRecordType())
      return false;
    if (variable && isa<MemberExpr>(target))
      return false;
    QualType written = target->getType();
    return (!written->isRealFloatingType() ||
            ast.hasSameUnqualifiedType(written, read->getType())) &&
           isExposed(variable);
  };
  if (!promised && value->HasSideEffects(ast))
    return true;
  return contains(value, [&](Stmt *part) {
    auto *load = dyn_cast<ImplicitCastExpr>(part);
    return load && load->getCastKind() == CK_LValueToRValue &&
           contains(body, [&](Stmt *node) {
             return changes(node, load->getSubExpr()->IgnoreParens());
           });
  });
}

struct Header {
  ForStmt *loop;
  VarDecl *index = nullptr;
  // The index where the condition names it.
  Expr *mention = nullptr;
  Expr *first = nullptr, *limit = nullptr;
  // Missing for `++` and `--`.
  Expr *step = nullptr;
  bool subtracts = false;
  BinaryOperatorKind comparison = BO_LT;

  static std::optional<Header> of(ASTContext &ast, Stmt *node, bool promised) {
    Header header{dyn_cast_or_null<ForStmt>(node)};
    if (!header.loop || !header.readStart() || !header.readCondition() ||
        !header.readStep())
      return std::nullopt;
    auto fits = [&](QualType type) {
      return type->isPointerType() ||
             (type->isIntegerType() && !type->isBooleanType() &&
              !type->isBitIntType() && ast.getTypeSize(type) <= 64);
    };
    QualType compared = header.limit->getType();
    bool isReal =
        ast.hasSameType(compared, ast.DoubleTy) && header.comparison != BO_NE;
    if (!fits(header.index->getType()) || !(fits(compared) || isReal) ||
        (header.step && !fits(header.step->getType())))
      return std::nullopt;
    if (header.movesAway(ast))
      return std::nullopt;
    Stmt *body = header.loop->getBody();
    Expr *value = Nodes{ast, nullptr, {}}.read(header.mention);
    if (mayChange(ast, body, value, promised))
      return std::nullopt;
    for (Expr *bound : {header.limit, header.step})
      if (bound && (mentions(bound, header.index) ||
                    mayChange(ast, body, bound, promised)))
        return std::nullopt;
    return header;
  }

  static bool mentions(Stmt *root, VarDecl *variable) {
    return contains(root,
                    [&](Stmt *node) { return variableOf(node) == variable; });
  }

  // Whether its trips are the same in every iteration of `outer`.
  bool isInvariantIn(ASTContext &ast, const Header &outer) const {
    return llvm::none_of(ArrayRef{first, limit, step}, [&](Expr *bound) {
      return bound && (mentions(bound, outer.index) ||
                       mayChange(ast, outer.loop->getBody(), bound, true));
    });
  }

  json::Value describe(Marker &marker) const {
    QualType type = index->getType();
    json::Object result{
        {"variable", marker.operand(marker.address(mention))},
        {"index", describeType(marker.ast, type)},
        {"compared", describeType(marker.ast, limit->getType())},
        {"comparison", BinaryOperator::getOpcodeStr(comparison)},
        {"first", marker.operand(first)},
        {"limit", marker.operand(limit)},
        {"step", marker.operand(step ? step : marker.integer(1))},
        {"subtracts", subtracts},
    };
    if (type->isPointerType())
      result["stride"] = marker.operand(marker.sizeOf(type->getPointeeType()));
    return result;
  }

private:
  // Such a loop ends by wrapping round, as `for (u = n - 1; u < n; u--)` does.
  bool movesAway(ASTContext &ast) const {
    auto size = step ? step->getIntegerConstantExpr(ast) : llvm::APSInt::get(1);
    bool ascends = comparison == BO_LT || comparison == BO_LE;
    return size && comparison != BO_NE &&
           ascends == (subtracts != size->isSignBitSet());
  }

  bool readStart() {
    if (auto *declaration = dyn_cast_or_null<DeclStmt>(loop->getInit())) {
      if (declaration->isSingleDecl())
        index = dyn_cast<VarDecl>(declaration->getSingleDecl());
      first = index ? index->getInit() : nullptr;
    } else if (auto *start = dyn_cast_or_null<BinaryOperator>(loop->getInit());
               start && start->getOpcode() == BO_Assign) {
      index = variableOf(start->getLHS());
      first = start->getRHS();
    }
    return index && first;
  }

  bool readCondition() {
    Expr *condition = loop->getCond();
    auto *test =
        condition ? dyn_cast<BinaryOperator>(condition->IgnoreParens()) : 0;
    if (!test || !test->isComparisonOp() || test->getOpcode() == BO_EQ)
      return false;
    bool isReversed = variableOf(test->getLHS()) != index;
    mention =
        (isReversed ? test->getRHS() : test->getLHS())->IgnoreParenImpCasts();
    limit = isReversed ? test->getLHS() : test->getRHS();
    comparison = isReversed
                     ? BinaryOperator::reverseComparisonOp(test->getOpcode())
                     : test->getOpcode();
    return variableOf(mention) == index;
  }

  bool readStep() {
    Expr *next = loop->getInc() ? loop->getInc()->IgnoreParens() : nullptr;
    if (!next || variableOf(targetOf(next)) != index)
      return false;
    if (auto *unary = dyn_cast<UnaryOperator>(next)) {
      subtracts = unary->isDecrementOp();
      return true;
    }
    auto *sum = cast<BinaryOperator>(next);
    if (sum->getOpcode() == BO_Assign)
      sum = dyn_cast<BinaryOperator>(sum->getRHS()->IgnoreParenImpCasts());
    if (!sum)
      return false;
    BinaryOperatorKind kind = sum->getOpcode();
    subtracts = kind == BO_Sub || kind == BO_SubAssign;
    if (variableOf(sum->getLHS()) == index)
      step = sum->getRHS();
    else if (variableOf(sum->getRHS()) == index && !subtracts)
      step = sum->getLHS();
    return step && (subtracts || kind == BO_Add || kind == BO_AddAssign);
  }
};

// The statement that is all of `body`.
inline Stmt *onlyStatementOf(Stmt *body) {
  auto *block = dyn_cast<CompoundStmt>(body);
  if (!block)
    return body;
  auto statements = llvm::to_vector(llvm::make_filter_range(
      block->body(), [](Stmt *node) { return !isa<NullStmt>(node); }));
  return statements.size() == 1 ? onlyStatementOf(statements[0]) : nullptr;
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

} // namespace acclower
