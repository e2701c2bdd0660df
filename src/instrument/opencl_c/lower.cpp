// From Clang's tree to ours. Its helpers are headers, since each file that includes Clang is slow
// to compile.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "instrument/opencl_c/builtins.hpp"
#include "instrument/opencl_c/clang_places.hpp"
#include "instrument/opencl_c/clang_types.hpp"
#include "instrument/opencl_c/frontend.hpp"

namespace plainfault::rewriter {
namespace {

using clang::Expr;
using clang::QualType;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

class Lowerer {
 public:
  Lowerer(clang::ASTContext& context, const Source& source)
      : context_(context), source_(source), places_(context.getSourceManager(), source) {}

  Parsed run() {
    std::vector<const clang::FunctionDecl*> declarations;
    for (const clang::Decl* declaration : context_.getTranslationUnitDecl()->decls()) {
      const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function == nullptr || function->isImplicit() || !is_users(function)) continue;
      declarations.push_back(function);
      functions_.emplace(function->getDefinition(), functions_.size());
    }
    tree_.functions.resize(functions_.size());
    for (const clang::FunctionDecl* function : declarations) declare(*function);
    return std::move(parsed_);
  }

 private:
  bool is_users(const clang::FunctionDecl* function) const {
    const clang::FunctionDecl* definition = function->getDefinition();
    return definition != nullptr &&
           context_.getSourceManager().isWrittenInMainFile(definition->getLocation());
  }

  Index token(clang::SourceLocation location) const { return places_.token(location); }

  [[noreturn]] void refuse(const Stmt* statement, const std::string& what) const {
    throw Refusal(source_.where(token(statement->getBeginLoc())) + ": it uses " + what);
  }

  Index variable(const clang::VarDecl* declaration) {
    const auto [entry, is_new] =
        variables_.emplace(declaration->getCanonicalDecl(), tree_.variables.size());
    if (!is_new) return entry->second;
    const QualType type = declaration->getType();
    if (space_of(type) == Space::global && !type.isConstQualified()) {
      throw Refusal("its variable \"" + declaration->getNameAsString() +
                    "\" lasts between launches, and a checked copy would have its own");
    }
    Variable& made = tree_.variables.emplace_back();
    made.type = type_of(context_, type);
    made.element_size = size_of(context_, context_.getBaseElementType(type));
    made.is_register = declaration->hasLocalStorage() && space_of(type) == Space::private_ &&
                       (made.type.what == Type::integer || made.type.what == Type::pointer);
    made.slot = slot_count_++;
    parsed_.variable_names.push_back(declaration->getNameAsString());
    return entry->second;
  }

  void declare(const clang::FunctionDecl& from) {
    Parsed::Declaration declaration{functions_.at(from.getDefinition()), token(from.getLocation())};
    for (const clang::Attr* attribute : from.attrs()) {
      if (isa<clang::ConstAttr, clang::PureAttr>(attribute) && !attribute->isImplicit()) {
        parsed_.purity.insert(token(attribute->getLocation()));
      }
    }
    if (from.doesThisDeclarationHaveABody()) {
      declaration.brace = token(from.getBody()->getBeginLoc());
      declaration.end = token(from.getBody()->getEndLoc());
      Function function;
      function.is_kernel = from.hasAttr<clang::OpenCLKernelAttr>();
      function.first_parameter = static_cast<Index>(tree_.variables.size());
      function.parameter_count = from.getNumParams();
      slot_count_ = 0;
      for (const clang::ParmVarDecl* parameter : from.parameters()) variable(parameter);
      function.body = statement(from.getBody());
      function.slot_count = slot_count_;
      tree_.functions[declaration.function] = function;
    }
    parsed_.declarations.push_back(declaration);
  }

  Index add(Node node, Kind kind, std::vector<Index> children = {}, std::int64_t value = 0) {
    for (Index& child : children) {
      // Clang reads the operand of as_float and its like without saying so.
      const Node place = tree_.nodes[child];
      if (kind == Kind::other && place.kind >= Kind::variable && place.kind <= Kind::lane) {
        child = add(place, Kind::load, {child});
      }
    }
    node.kind = kind;
    if (value != 0) node.value = value;
    node.first_link = static_cast<Index>(tree_.links.size());
    node.child_count = static_cast<Index>(children.size());
    tree_.links.insert(tree_.links.end(), children.begin(), children.end());
    tree_.nodes.push_back(node);
    return static_cast<Index>(tree_.nodes.size() - 1);
  }

  std::vector<Index> children(const Stmt* from) {
    std::vector<Index> lowered;
    for (const Stmt* child : from->children()) lowered.push_back(statement(child));
    return lowered;
  }

  Index declarations(const clang::DeclStmt& from) {
    std::vector<Index> lowered;
    for (const clang::Decl* declaration : from.decls()) {
      const auto* declared = dyn_cast<clang::VarDecl>(declaration);
      // The initializer of anything else is a constant, which must stay one.
      if (declared == nullptr || !declared->hasLocalStorage()) continue;
      const Index index = variable(declared);
      std::vector<Index> initializer;
      if (declared->hasInit()) initializer.push_back(expression(declared->getInit()));
      lowered.push_back(add({}, Kind::declare, initializer, index));
    }
    return add({}, Kind::block, lowered);
  }

  Index loop(const Stmt* start, const Expr* test, const Expr* step, const Stmt* body, bool once) {
    return add({}, Kind::loop,
               {statement(start), statement(test), statement(step), statement(body)}, once ? 1 : 0);
  }

  Index statement(const Stmt* from) {
    if (from == nullptr) return add({}, Kind::block);
    if (const auto* it = dyn_cast<Expr>(from)) return expression(it);
    if (const auto* it = dyn_cast<clang::DeclStmt>(from)) return declarations(*it);
    if (const auto* it = dyn_cast<clang::IfStmt>(from)) {
      return add({}, Kind::branch,
                 {statement(it->getCond()), statement(it->getThen()), statement(it->getElse())});
    }
    if (const auto* it = dyn_cast<clang::ForStmt>(from)) {
      return loop(it->getInit(), it->getCond(), it->getInc(), it->getBody(), false);
    }
    if (const auto* it = dyn_cast<clang::WhileStmt>(from)) {
      return loop(nullptr, it->getCond(), nullptr, it->getBody(), false);
    }
    if (const auto* it = dyn_cast<clang::DoStmt>(from)) {
      return loop(nullptr, it->getCond(), nullptr, it->getBody(), true);
    }
    if (const auto* it = dyn_cast<clang::SwitchStmt>(from)) {
      std::int64_t labels = 0;
      for (auto* label = it->getSwitchCaseList(); label; label = label->getNextSwitchCase())
        ++labels;
      return add({}, Kind::choose, {statement(it->getCond()), statement(it->getBody())}, labels);
    }
    if (const auto* it = dyn_cast<clang::SwitchCase>(from)) {
      return add({}, Kind::label, {statement(it->getSubStmt())});
    }
    if (isa<clang::ReturnStmt>(from)) return add({}, Kind::return_, children(from));
    if (isa<clang::BreakStmt>(from)) return add({}, Kind::break_);
    if (isa<clang::ContinueStmt>(from)) return add({}, Kind::continue_);
    if (isa<clang::GotoStmt>(from)) return add({}, Kind::goto_);
    if (isa<clang::AsmStmt, clang::IndirectGotoStmt>(from)) refuse(from, "inline assembly");
    return add({}, Kind::block, children(from));
  }

  Node node_for(const Expr* from) {
    Node node;
    node.type = type_of(context_, from->getType());
    node.space = space_of(from->getType());
    std::tie(node.begin, node.end) = places_.span(from);
    return node;
  }

  // Braces may be left out and designators may reorder, so only the leaves have sure places.
  void add_leaves(const clang::InitListExpr& list, std::vector<Index>& leaves) {
    for (const Expr* item : list.inits()) {
      if (item == nullptr || isa<clang::ImplicitValueInitExpr, clang::NoInitExpr>(item)) continue;
      const auto* inner = dyn_cast<clang::InitListExpr>(item);
      inner != nullptr ? add_leaves(*inner, leaves) : leaves.push_back(expression(item));
    }
  }

  Index address(const Node& node, const Expr* place) {
    const Index lowered = expression(place);
    if (tree_.nodes[lowered].kind == Kind::variable) {
      tree_.variables[static_cast<std::size_t>(tree_.nodes[lowered].value)].is_register = false;
    }
    return add(node, Kind::address, {lowered});
  }

  Index cast(const Node& node, const clang::CastExpr& from) {
    const Expr* operand = from.getSubExpr();
    switch (from.getCastKind()) {
      case clang::CK_LValueToRValue:
        return add(node, Kind::load, {expression(operand)});
      case clang::CK_ArrayToPointerDecay:
        return address(node, operand);
      case clang::CK_NullToPointer:
        return add(node, Kind::null);
      default:
        break;
    }
    const Index lowered = expression(operand);
    if (node.is_pointer() && tree_.nodes[lowered].kind == Kind::null) return add(node, Kind::null);
    return add(node, Kind::cast, {lowered});
  }

  Index member(Node node, const clang::MemberExpr& from) {
    const auto* field = llvm::cast<clang::FieldDecl>(from.getMemberDecl());
    const QualType base = from.getBase()->getType();
    const std::uint64_t bits = context_.getFieldOffset(field);
    const unsigned alignment = context_.getTypeAlign(field->getType());
    node.irregular =
        field->getParent()->isUnion() || bits % alignment != 0 ||
        context_.getTypeAlign(from.isArrow() ? base->getPointeeType() : base) < alignment;
    return add(node, from.isLValue() ? Kind::member : Kind::other, {expression(from.getBase())},
               static_cast<std::int64_t>(bits / 8));
  }

  // `v.hi.x` becomes one node over `v`.
  Index swizzle(Node node, const clang::ExtVectorElementExpr& from) {
    llvm::SmallVector<std::uint32_t, 16> lanes;
    from.getEncodedElementAccess(lanes);
    std::string text = "." + from.getAccessor().getName().str();
    const Expr* base = from.getBase()->IgnoreParens();
    while (const auto* inner = dyn_cast<clang::ExtVectorElementExpr>(base)) {
      llvm::SmallVector<std::uint32_t, 16> inner_lanes;
      inner->getEncodedElementAccess(inner_lanes);
      for (auto& lane : lanes)
        lane = inner_lanes[std::min<std::size_t>(lane, inner_lanes.size() - 1)];
      text.insert(0, "." + inner->getAccessor().getName().str());
      base = inner->getBase()->IgnoreParens();
    }
    const auto* vector = from.getType()->getAs<clang::VectorType>();
    const auto size =
        size_of(context_, vector != nullptr ? vector->getElementType() : from.getType());
    const auto [lowest, highest] = std::minmax_element(lanes.begin(), lanes.end());
    node.extent = static_cast<Index>((*highest - *lowest + 1) * size);
    node.name = static_cast<Index>(parsed_.swizzles.size());
    parsed_.swizzles.push_back(text);
    return add(node, from.isLValue() ? Kind::swizzle : Kind::other, {expression(base)},
               static_cast<std::int64_t>(*lowest * size));
  }

  Index unary(Node node, const clang::UnaryOperator& from) {
    const Expr* operand = from.getSubExpr();
    if (from.getOpcode() == clang::UO_AddrOf) return address(node, operand);
    if (from.getOpcode() == clang::UO_Deref) return add(node, Kind::dereference, children(&from));
    if (from.isIncrementDecrementOp()) {
      node.op = from.isIncrementOp() ? Op::add : Op::subtract;
      return add(node, Kind::step, children(&from), from.isPostfix() ? 1 : 0);
    }
    if (from.getOpcode() == clang::UO_Minus) node.op = Op::negate;
    if (from.getOpcode() == clang::UO_LNot) node.op = Op::not_;
    return add(node, Kind::unary, children(&from));
  }

  Index binary(Node node, const clang::BinaryOperator& from) {
    if (from.isCompoundAssignmentOp()) {
      node.op = op_of(clang::BinaryOperator::getOpForCompoundAssignment(from.getOpcode()));
      return add(node, Kind::update, children(&from));
    }
    node.op = op_of(from.getOpcode());
    return add(node, from.isAssignmentOp() ? Kind::assign : Kind::binary, children(&from));
  }

  Index call(Node node, const clang::CallExpr& from) {
    const clang::FunctionDecl* callee = from.getDirectCallee();
    if (callee == nullptr) refuse(&from, "a block");
    node.name = token(from.getCallee()->IgnoreParenImpCasts()->getBeginLoc());
    std::vector<Index> arguments;
    for (const Expr* argument : from.arguments()) arguments.push_back(expression(argument));
    if (is_users(callee)) {
      return add(node, Kind::call, arguments, functions_.at(callee->getDefinition()));
    }
    identify_builtin(callee->getNameAsString(), node);
    return add(node, Kind::builtin, arguments);
  }

  Index expression(const Expr* from) {
    from = from->IgnoreParens();
    if (const auto* list = dyn_cast<clang::InitListExpr>(from)) {
      std::vector<Index> leaves;
      add_leaves(*list, leaves);
      if (from->getType()->isScalarType() && leaves.size() == 1) return leaves[0];
      return add(node_for(from), Kind::list, leaves);
    }
    const Node node = node_for(from);
    if (Expr::EvalResult result; node.type.what == Type::integer && from->isPRValue() &&
                                 from->EvaluateAsInt(result, context_)) {
      return add(node, Kind::constant, {}, result.Val.getInt().extOrTrunc(64).getSExtValue());
    }
    if (const auto* it = dyn_cast<clang::DeclRefExpr>(from)) {
      const auto* named = dyn_cast<clang::VarDecl>(it->getDecl());
      return named != nullptr ? add(node, Kind::variable, {}, variable(named))
                              : add(node, Kind::other);
    }
    if (const auto* it = dyn_cast<clang::ArraySubscriptExpr>(from)) {
      const Kind kind = it->getBase()->getType()->isPointerType() ? Kind::subscript
                        : from->isLValue()                        ? Kind::lane
                                                                  : Kind::other;
      return add(node, kind, {expression(it->getBase()), expression(it->getIdx())});
    }
    if (const auto* it = dyn_cast<clang::CastExpr>(from)) return cast(node, *it);
    if (const auto* it = dyn_cast<clang::MemberExpr>(from)) return member(node, *it);
    if (const auto* it = dyn_cast<clang::ExtVectorElementExpr>(from)) return swizzle(node, *it);
    if (const auto* it = dyn_cast<clang::UnaryOperator>(from)) return unary(node, *it);
    if (const auto* it = dyn_cast<clang::BinaryOperator>(from)) return binary(node, *it);
    if (const auto* it = dyn_cast<clang::CallExpr>(from)) return call(node, *it);
    if (isa<clang::ConditionalOperator>(from)) return add(node, Kind::conditional, children(from));
    if (isa<clang::StringLiteral, clang::PredefinedExpr>(from)) return add(node, Kind::literal);
    if (isa<clang::BlockExpr>(from)) refuse(from, "a block");
    if (isa<clang::BinaryConditionalOperator>(from)) refuse(from, "`?:` with no middle operand");
    return add(node, Kind::other, children(from));
  }

  clang::ASTContext& context_;
  const Source& source_;
  Places places_;
  Parsed parsed_;
  Tree& tree_ = parsed_.tree;
  std::map<const clang::FunctionDecl*, Index> functions_;
  std::map<const clang::VarDecl*, Index> variables_;
  Index slot_count_ = 0;
};

}  // namespace

Parsed lower(clang::ASTContext& context, const Source& source) {
  return Lowerer(context, source).run();
}

}  // namespace plainfault::rewriter
