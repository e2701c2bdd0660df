// What is in each graph. The front adds no node, so it can tell which replay failed, and not which
// of its kernels. It reads a graph from the driver as that is instantiated, however it was built.
#include <algorithm>
#include <unordered_map>

#include "watch/layer/cuda/checked/twins.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/cuda/work.hpp"

namespace plainfault::layers::cuda {
namespace {

using Stacks = std::unordered_map<Handle, StackId>;

struct Graphs {
  std::mutex mutex;
  std::unordered_map<Handle, Stacks> captured;  ///< By graph, and then by node.
  std::unordered_map<Handle, std::shared_ptr<Graph>> instances;
};

template <class Use>
void locked(Use use) {
  Graphs& all = per_process<Graphs>();
  const std::lock_guard lock(all.mutex);
  use(all);
}

std::shared_ptr<const Work> work_of(const KernelNode& node, StackId stack) {
  auto work = std::make_shared<Work>();
  const Handle in_node = node.function != 0 ? node.function : node.kernel;
  const Handle function = TwinKernel::original_of(in_node);
  work->kernel = &kernel_of(function);
  if (const auto twin = checks_ptx() && function == in_node
                            ? TwinKernel::of(function, current_context())
                            : nullptr)
    twin->note_gap(
        "partly checked: it is in a graph whose node was added or set, and not captured");
  work->sizes = node.sizes;
  work->set_arguments(node.arguments, node.extra);
  work->stack = stack;
  return work;
}

/// One stands for all that a graph has of its kind.
void add_call(Graph& graph, Work::Kind kind, const char* name) {
  const auto is_same = [&](const Graph::Node& node) { return node.work->kind == kind; };
  if (std::any_of(graph.nodes.rbegin(), graph.nodes.rend(), is_same)) return;
  auto work = std::make_shared<Work>();
  work->kind = kind;
  work->call = name;
  graph.nodes.push_back({0, std::move(work)});
}

/// Gives false if it may do work that cannot be listed.
bool read_node(Handle node, const Stacks& stacks, Graph& into);

bool read_graph(Handle graph, const Stacks& stacks, Graph& into) {
  std::size_t count = 0;
  if (driver().cuGraphGetNodes(graph, nullptr, &count) != success) return false;
  std::vector<Handle> nodes(count);
  if (count != 0 && driver().cuGraphGetNodes(graph, nodes.data(), &count) != success) return false;
  bool is_whole = true;
  for (const Handle node : nodes) is_whole &= read_node(node, stacks, into);
  return is_whole;
}

bool read_node(Handle node, const Stacks& stacks, Graph& into) {
  NodeType type{};
  if (driver().cuGraphNodeGetType(node, &type) != success) return false;
  if (type == NodeType::kernel) {
    KernelNode parameters{};
    if (driver().cuGraphKernelNodeGetParams_v2(node, &parameters) != success) return false;
    const auto stack = stacks.find(node);
    into.nodes.push_back({node, work_of(parameters, stack != stacks.end() ? stack->second : 0)});
  } else if (Handle child = 0; type == NodeType::graph) {
    return driver().cuGraphChildGraphNodeGetGraph(node, &child) == success &&
           read_graph(child, stacks, into);
  } else if (type == NodeType::copy || type == NodeType::set) {
    add_call(into, Work::Kind::copy, "a copy or a set");
  } else if (type == NodeType::host) {
    add_call(into, Work::Kind::wait, "a host function");
  }
  return type != NodeType::conditional;
}

/// If the heap runs out, the instance is not known at all, rather than known wrongly.
void read_instance(Handle instance, Handle graph, bool is_update) {
  if (following().mark_every == 0) return;
  if_heap_allows([&] {
    Stacks stacks;
    std::shared_ptr<Graph> before;
    locked([&](Graphs& all) {
      if (auto node = all.instances.extract(instance)) before = std::move(node.mapped());
      if (const auto found = all.captured.find(graph); found != all.captured.end())
        stacks = found->second;
    });
    const auto read = std::make_shared<Graph>();
    read->has_unlisted = !read_graph(graph, stacks, *read);
    // The program goes on naming nodes as they were in the first graph.
    if (is_update && before && before->nodes.size() == read->nodes.size()) {
      for (std::size_t index = 0; index < read->nodes.size(); ++index)
        read->nodes[index].handle = before->nodes[index].handle;
    }
    locked([&](Graphs& all) { all.instances[instance] = read; });
  });
}

void forget_instance(Handle instance) {
  locked([&](Graphs& all) { all.instances.erase(instance); });
}

void replace_node(Handle instance, Handle node, const KernelNode& parameters) {
  bool replaced = false;
  if_heap_allows([&] {
    std::shared_ptr<const Work> work = work_of(parameters, capture_stack());
    locked([&](Graphs& all) {
      const auto found = all.instances.find(instance);
      if (found == all.instances.end()) return;
      std::shared_ptr<Graph>& graph = found->second;
      // A replay that is still queued keeps what it was launched with.
      if (graph.use_count() > 1) graph = std::make_shared<Graph>(*graph);
      for (Graph::Node& each : graph->nodes) {
        if (each.handle != node) continue;
        each.work = work;
        replaced = true;
      }
    });
  });
  if (!replaced) forget_instance(instance);
}

}  // namespace

std::shared_ptr<const Graph> graph_of(Handle instance) {
  std::shared_ptr<const Graph> graph;
  locked([&](Graphs& all) {
    if (const auto found = all.instances.find(instance); found != all.instances.end())
      graph = found->second;
  });
  return graph;
}

void note_captured(Handle stream, StackId stack) {
  int status = 0;
  Handle graph = 0;
  const Handle* last = nullptr;
  const void* edges = nullptr;
  std::size_t count = 0;
  if (driver().cuStreamGetCaptureInfo_v3(stream, &status, nullptr, &graph, &last, &edges, &count) ==
          success &&
      count == 1)
    locked([&](Graphs& all) { all.captured[graph][*last] = stack; });
}

/// The program must not find a twin, or it would launch that without its bounds.
Result get_kernel_node(const Call& call, Handle node, KernelNode* parameters) {
  const Result result = checked(call, call(node, parameters));
  if (result == success) parameters->function = TwinKernel::original_of(parameters->function);
  return result;
}

Result instantiate(const Call& call, Handle* made, Handle graph, Word c, Word d, Word e) {
  const Result result = checked(call, call(made, graph, c, d, e));
  if (result == success) read_instance(*made, graph, false);
  return result;
}

Result update_graph(const Call& call, Handle made, Handle graph, Word c, Word d) {
  const Result result = checked(call, call(made, graph, c, d));
  if (result == success) read_instance(made, graph, true);
  return result;
}

Result set_kernel_node(const Call& call, Handle made, Handle node, const KernelNode* parameters) {
  const Result result = checked(call, call(made, node, parameters));
  if (result == success) replace_node(made, node, *parameters);
  return result;
}

Result set_any_node(const Call& call, Handle made, Handle node, const AnyNode* parameters) {
  const Result result = checked(call, call(made, node, parameters));
  if (result != success) return result;
  if (parameters->type == NodeType::kernel) replace_node(made, node, parameters->kernel);
  if (parameters->type == NodeType::graph) forget_instance(made);
  return result;
}

Result change_graph(const Call& call, Handle made, Word node, Word parameters) {
  forget_instance(made);
  return checked(call, call(made, node, parameters));
}

Result destroy_graph(const Call& call, Handle graph) {
  locked([&](Graphs& all) { all.captured.erase(graph); });
  return checked(call, call(graph));
}

Result destroy_instance(const Call& call, Handle made) {
  forget_instance(made);
  return checked(call, call(made));
}

}  // namespace plainfault::layers::cuda
