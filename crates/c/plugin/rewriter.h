// Replaces each directive of a function by calls that report it.

#pragma once

#include "atomics.h"
#include "clauses.h"
#include "jumps.h"

namespace acclower {

class Rewriter {
public:
  // The `routine` directives in functions, and those that declare statics.
  SmallVector<OpenACCConstructDecl *> lasting;

  explicit Rewriter(ASTContext &ast) : ast(ast) {}

  void rewrite(FunctionDecl *function) {
    Stmt *body = function->getBody();
    owner = function;
    targets = Jumps::targetsIn(body);
    rewrite(body, {});
  }

  Marker start(std::string kind, SourceLocation at, DeclContext *function) {
    Marker marker{{ast, function, at}, ++count};
    marker.report["kind"] = std::move(kind);
    return marker;
  }

  // Reports the part of a `declare` that is for statics, or the rest.
  static void addDeclared(Marker &marker, OpenACCDeclareDecl *declare,
                          bool forStatics) {
    json::Array clauses;
    for (const OpenACCClause *clause : declare->clauses()) {
      bool isOnEntry =
          isa<OpenACCCopyClause, OpenACCCopyOutClause, OpenACCPresentClause>(
              clause);
      clauses.push_back(describeClause(
          marker, clause, readingOf(clause), [&](Expr *reference) {
            VarDecl *variable = variableOf(rootOf(reference));
            bool lasts = declare->getDeclContext()->isFileContext() ||
                         (variable && variable->hasGlobalStorage() &&
                          !isOnEntry && variableOf(reference));
            return lasts == forStatics;
          }));
    }
    marker.report["clauses"] = std::move(clauses);
  }

private:
  // What lies around a statement.
  struct Scope {
    // The innermost construct or `declare`.
    int parent = 0;
    bool inKernels = false;
  };
  using Clauses = ArrayRef<const OpenACCClause *>;

  ASTContext &ast;
  DeclContext *owner = nullptr;
  Jumps::Targets targets;
  int count = 0;

  Marker start(std::string kind, SourceLocation at, Scope &scope) {
    Marker marker = start(std::move(kind), at, owner);
    marker.report["parent"] = std::exchange(scope.parent, marker.id);
    return marker;
  }

  void rewrite(Stmt *&node, Scope scope) {
    if (auto *construct = dyn_cast_or_null<OpenACCConstructStmt>(node))
      node = rewriteConstruct(construct, scope);
    else if (auto *captured = dyn_cast_or_null<CapturedStmt>(node))
      rewriteOutlined(captured, scope);
    else if (node && !(scope.inKernels && rewritePlainLoop(node, scope)))
      rewriteChildren(node, scope);
  }

  void rewriteChildren(Stmt *node, Scope scope) {
    if (auto *block = dyn_cast<BlockExpr>(node))
      return rewriteChildren(block->getBody(), scope);
    for (Stmt *&child : node->children()) {
      auto *statement = dyn_cast_or_null<DeclStmt>(child);
      Decl *decl = statement ? *statement->decl_begin() : nullptr;
      if (auto *directive = dyn_cast_or_null<OpenACCConstructDecl>(decl)) {
        lasting.push_back(directive);
        if (auto *declare = dyn_cast<OpenACCDeclareDecl>(directive))
          child = rewriteDeclare(declare, scope);
      } else {
        rewrite(child, scope);
      }
    }
  }

  // OpenMP keeps the body of a region twice: after its captures, and in a Decl.
  void rewriteOutlined(CapturedStmt *captured, Scope scope) {
    Stmt *&body = *reinterpret_cast<Stmt **>(captured->capture_init_end());
    rewrite(body, scope);
    captured->getCapturedDecl()->setBody(body);
  }

  // The data lasts as long as a variable, whose cleanup is on every way out.
  Stmt *rewriteDeclare(OpenACCDeclareDecl *declare, Scope &scope) {
    Marker marker = start("declare", declare->getBeginLoc(), scope);
    addDeclared(marker, declare, false);
    VarDecl *guard = marker.temporary(ast.IntTy, marker.begin());
    guard->addAttr(
        CleanupAttr::CreateImplicit(ast, marker.function("__acclower_leave")));
    return marker.declare(guard);
  }

  void checkJumps(Stmt *body, const std::string &kind) {
    Jumps jumps(body, targets);
    for (Stmt *jump : {jumps.crosses, jumps.breaks, jumps.continues}) {
      if (!jump)
        continue;
      bool enters = isa<LabelStmt, SwitchCase>(jump);
      return refuse(ast, jump->getBeginLoc(),
                    Twine("control cannot jump ") +
                        (enters ? "into" : "out of") + " an OpenACC '" + kind +
                        "' construct");
    }
  }

  static void addClauses(Marker &marker, Clauses clauses) {
    json::Array reported;
    for (const OpenACCClause *clause : clauses)
      reported.push_back(describeClause(marker, clause, readingOf(clause)));
    marker.report["clauses"] = std::move(reported);
  }

  Stmt *rewriteConstruct(OpenACCConstructStmt *construct, Scope scope) {
    std::string kind = spell(construct->getDirectiveKind());
    SourceLocation at = construct->getBeginLoc();
    bool isStandalone =
        isa<OpenACCWaitConstruct, OpenACCCacheConstruct>(construct) ||
        static_cast<Stmt *>(construct)->children().empty();
    Stmt *body =
        isStandalone ? nullptr : *static_cast<Stmt *>(construct)->child_begin();
    checkJumps(body, kind);
    if (isa<OpenACCLoopConstruct>(construct))
      return rewriteLoop(body, construct->clauses(), at, scope);
    if (isa<OpenACCCombinedConstruct>(construct))
      return rewriteCombined(construct, body, scope);

    Marker marker = start(kind, at, scope);
    addClauses(marker, construct->clauses());
    if (auto *atomic = dyn_cast<OpenACCAtomicConstruct>(construct))
      return Atomic(marker).rewrite(atomic);
    if (auto *wait = dyn_cast<OpenACCWaitConstruct>(construct)) {
      Arguments queues{marker};
      queues.addQueues(wait);
      marker.report.getArray("clauses")->push_back(queues.finish("wait"));
    }
    if (isStandalone)
      return marker.begin();
    if (isa<OpenACCComputeConstruct>(construct))
      marker.report["captures"] = describeCaptures(marker, body);
    scope.inKernels |= kind == "kernels";
    rewrite(body, scope);
    return marker.block({marker.begin(), body, marker.end()});
  }

  Stmt *rewriteCombined(OpenACCConstructStmt *construct, Stmt *loop,
                        Scope scope) {
    std::string kind = spell(construct->getDirectiveKind());
    kind.resize(kind.find(' '));
    Marker marker = start(kind, construct->getBeginLoc(), scope);
    SmallVector<const OpenACCClause *> forLoop;
    json::Array own;
    for (const OpenACCClause *clause : construct->clauses()) {
      if (isForLoop(clause) || isa<OpenACCDeviceTypeClause>(clause))
        forLoop.push_back(clause);
      // A reduction implies that its variable is copied.
      if (isa<OpenACCReductionClause>(clause))
        own.push_back(describeClause(marker, clause, Reading::AsSection));
      else if (!isForLoop(clause))
        own.push_back(describeClause(marker, clause, readingOf(clause)));
    }
    marker.report["clauses"] = std::move(own);
    marker.report["is_combined"] = true;
    marker.report["captures"] = describeCaptures(marker, construct);
    scope.inKernels |= kind == "kernels";
    Stmt *inner = rewriteLoop(loop, forLoop, marker.at, scope);
    return marker.block({marker.begin(), inner, marker.end()});
  }

  std::optional<Header> countable(Stmt *node, bool promised) {
    std::optional<Header> header = Header::of(ast, node, promised);
    if (!header)
      return std::nullopt;
    Jumps jumps(header->loop->getBody(), targets);
    return jumps.breaks || jumps.crosses ? std::nullopt : header;
  }

  // In `kernels`, a loop needs no directive.
  bool rewritePlainLoop(Stmt *&node, Scope scope) {
    std::optional<Header> header = countable(node, false);
    if (!header && (!isa<ForStmt>(node) || Jumps(node, targets).crosses))
      return false;
    Marker marker = start("loop", node->getBeginLoc(), scope);
    marker.report["is_implied"] = true;
    node = rewriteNest(marker, node,
                       header ? ArrayRef(*header) : ArrayRef<Header>(), scope);
    return true;
  }

  // The loops that `collapse` can join are those that form a box. The others
  // stay in the body.
  Stmt *rewriteLoop(Stmt *loop, Clauses clauses, SourceLocation at,
                    Scope scope) {
    Marker marker = start("loop", at, scope);
    addClauses(marker, clauses);
    SmallVector<Header> nest;
    for (Stmt *next = loop; nest.size() < depthOf(ast, clauses);) {
      std::optional<Header> header = countable(next, true);
      if (!header || llvm::any_of(nest, [&](const Header &outer) {
            return !header->isInvariantIn(ast, outer);
          }))
        break;
      nest.push_back(*header);
      next = onlyStatementOf(header->loop->getBody());
    }
    return rewriteNest(marker, loop, nest, scope);
  }

  // Leaves only the innermost body between the markers. With no `nest`, that
  // is all of `loop`.
  Stmt *rewriteNest(Marker &marker, Stmt *loop, ArrayRef<Header> nest,
                    Scope scope) {
    SmallVector<Stmt *> statements;
    json::Array ranges, outside;
    for (const Header &header : nest) {
      ranges.push_back(header.describe(marker));
      if (isa<DeclStmt>(header.loop->getInit())) {
        header.index->setInit(nullptr);
        statements.push_back(header.loop->getInit());
      }
    }
    Stmt *body = nest.empty() ? loop : nest.back().loop->getBody();
    for (Expr *mention : capturesOf(body))
      if (variableOf(mention)->hasLocalStorage())
        outside.push_back(marker.operand(marker.address(mention)));
    marker.report["ranges"] = std::move(ranges);
    marker.report["outside"] = std::move(outside);

    bool continues = Jumps(body, targets).continues;
    if (nest.empty())
      rewriteChildren(body, scope);
    else
      rewrite(body, scope);
    statements.append(
        {marker.begin(), continues ? marker.once(body) : body, marker.end()});
    return marker.block(statements);
  }
};

} // namespace acclower
