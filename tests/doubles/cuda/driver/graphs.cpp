// Graphs and their executable copies, whose nodes run one at a time in the order that they were
// added.
#include <algorithm>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

CUgraph_st& graph_at(CUgraph handle) { return *driver.graphs.at(handle); }

CUgraphNode_st& node_at(CUgraphNode handle, CUgraphNodeType type) {
  require(driver.nodes.at(handle)->type == type);
  return *handle;
}

CUgraphNode_st& add(CUgraphNode* out, CUgraph graph, CUgraphNodeType type, const CUgraphNode* after,
                    std::size_t count) {
  require(out != nullptr);
  for (std::size_t i = 0; i < count; ++i) require(driver.nodes.at(after[i])->owner == graph);
  return *(*out = &add_node(graph, type, {after, after + count}));
}

Launch launch_of(const CUDA_KERNEL_NODE_PARAMS& given) {
  auto* function = given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern);
  return prepare(function, driver.functions.at(function)->context, shape_of(given),
                 given.kernelParams, given.extra, true);
}

// A node that was given a CUkernel gives that back, and no CUfunction.
CUDA_KERNEL_NODE_PARAMS parameters_of(CUgraphNode_st& node) {
  Launch& launch = node.launch;
  node.parameter_pointers.clear();
  for (const Parameter& parameter : launch.entry->parameters) {
    node.parameter_pointers.push_back(&launch.parameters[parameter.offset]);
  }
  CUcontext context = driver.functions.at(launch.handle)->context;
  const auto& [grid, block, shared_bytes] = launch.shape;
  return {context != nullptr ? launch.handle : nullptr,
          grid[0],
          grid[1],
          grid[2],
          block[0],
          block[1],
          block[2],
          shared_bytes,
          node.parameter_pointers.data(),
          nullptr,
          context != nullptr ? nullptr : reinterpret_cast<CUkernel>(launch.handle),
          context};
}

void give_nodes(const std::vector<CUgraphNode>& nodes, CUgraphNode* out, std::size_t* count) {
  require(count != nullptr);
  for (std::size_t i = 0; out != nullptr && i < *count; ++i) {
    out[i] = i < nodes.size() ? nodes[i] : nullptr;
  }
  *count = out != nullptr ? std::min(*count, nodes.size()) : nodes.size();
}

void flatten(CUgraphExec_st& into, const CUgraph_st& graph) {
  for (CUgraphNode node : graph.nodes) {
    into.steps.push_back({node, *node});
    if (node->child != nullptr) flatten(into, *node->child);
  }
  into.user_objects.insert(into.user_objects.end(), graph.user_objects.begin(),
                           graph.user_objects.end());
}

CUgraphExec_st executable_of(CUgraph graph) {
  CUgraphExec_st executable;
  flatten(executable, graph_at(graph));
  return executable;
}

void instantiate(CUgraphExec* out, CUgraph graph) {
  current();
  give(out, driver.executables.add(executable_of(graph)));
  if (driver.settings.trace >= 0) trace("instantiate " + std::to_string((*out)->steps.size()));
}

CUgraphExec_st::Step& step_of(CUgraphExec executable, CUgraphNode node) {
  auto& steps = driver.executables.at(executable)->steps;
  const auto found = std::find_if(steps.begin(), steps.end(),
                                  [&](const auto& step) { return step.origin == node; });
  require(found != steps.end());
  return *found;
}

// The nodes of the graph that was instantiated go on naming the steps.
CUresult update(CUgraphExec_st& executable, CUgraph graph, CUgraphExecUpdateResult* result) {
  CUgraphExec_st newer = executable_of(graph);
  const bool alike = std::equal(newer.steps.begin(), newer.steps.end(), executable.steps.begin(),
                                executable.steps.end(), [](const auto& a, const auto& b) {
                                  return a.node.type == b.node.type &&
                                         a.node.dependencies.size() == b.node.dependencies.size();
                                });
  give(result, alike ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  if (!alike) return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
  for (std::size_t i = 0; i < newer.steps.size(); ++i)
    executable.steps[i].node = newer.steps[i].node;
  executable.user_objects = newer.user_objects;
  return CUDA_SUCCESS;
}

void replay(const CUgraphExec_st& executable, CUstream_st& stream) {
  refuse_captured(stream);
  for (const auto& step : executable.steps) {
    if (!step.enabled) continue;
    if (step.node.launch.entry) {
      submit(stream, work_of(step.node.launch));
    } else if (step.node.work) {
      submit(stream, *step.node.work);
    }
  }
  if (!executable.user_objects.empty()) {
    Work work = {Work::release};
    work.action = [kept = executable.user_objects] {};
    submit(stream, std::move(work));
  }
  if (driver.settings.blocking) wait_for(stream.end());
}

void release(CUuserObject object, unsigned count) {
  require(count <= driver.user_objects.at(object)->references);
  if ((object->references -= count) == 0) driver.user_objects.remove(object);
}

}  // namespace

CUgraphNode_st& cuda_double::add_node(CUgraph graph, CUgraphNodeType type,
                                      std::vector<CUgraphNode> after) {
  CUgraphNode_st& node = *graph_at(graph).nodes.emplace_back(driver.nodes.add());
  node.type = type;
  node.owner = graph;
  node.dependencies = std::move(after);
  return node;
}

CUgraph cuda_double::clone(CUgraph graph) {
  CUgraph copy = driver.graphs.add({{}, graph_at(graph).user_objects});
  std::map<CUgraphNode, CUgraphNode> twins;
  for (CUgraphNode node : graph->nodes) {
    CUgraphNode twin = twins[node] = copy->nodes.emplace_back(driver.nodes.add(*node));
    twin->owner = copy;
    for (CUgraphNode& dependency : twin->dependencies) dependency = twins.at(dependency);
    if (node->child != nullptr) twin->child = clone(node->child);
  }
  return copy;
}

void cuda_double::destroy(CUgraph graph) {
  for (CUgraphNode node : graph_at(graph).nodes) {
    if (node->child != nullptr) destroy(node->child);
    driver.nodes.remove(node);
  }
  driver.graphs.remove(graph);
}

API(cuGraphCreate, init, (CUgraph * graph, unsigned), { give(graph, driver.graphs.add()); })
API(cuGraphClone, init, (CUgraph * copy, CUgraph graph), { give(copy, clone(graph)); })
API(cuGraphDestroy, init, (CUgraph graph), { destroy(graph); })

API(cuGraphAddEmptyNode, init,
    (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count),
    { add(node, graph, CU_GRAPH_NODE_TYPE_EMPTY, after, count); })

API(cuGraphAddKernelNode_v2, context,
    (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count,
     const CUDA_KERNEL_NODE_PARAMS* given),
    { add(node, graph, CU_GRAPH_NODE_TYPE_KERNEL, after, count).launch = launch_of(*given); })

API(cuGraphAddChildGraphNode, init,
    (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count, CUgraph child),
    { add(node, graph, CU_GRAPH_NODE_TYPE_GRAPH, after, count).child = clone(child); })

API(cuGraphChildGraphNodeGetGraph, init, (CUgraphNode node, CUgraph* graph),
    { give(graph, node_at(node, CU_GRAPH_NODE_TYPE_GRAPH).child); })
API(cuGraphGetNodes, init, (CUgraph graph, CUgraphNode* nodes, size_t* count),
    { give_nodes(graph_at(graph).nodes, nodes, count); })
API(cuGraphNodeGetDependencies, init, (CUgraphNode node, CUgraphNode* nodes, size_t* count),
    { give_nodes(driver.nodes.at(node)->dependencies, nodes, count); })
API(cuGraphNodeGetType, init, (CUgraphNode node, CUgraphNodeType* type),
    { give(type, driver.nodes.at(node)->type); })
API(cuGraphKernelNodeGetParams_v2, init, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* out),
    { give(out, parameters_of(node_at(node, CU_GRAPH_NODE_TYPE_KERNEL))); })
API(cuGraphKernelNodeSetParams_v2, init, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given),
    { node_at(node, CU_GRAPH_NODE_TYPE_KERNEL).launch = launch_of(*given); })

API(cuGraphInstantiate, init, (CUgraphExec * out, CUgraph graph, CUgraphNode*, char*, size_t),
    { instantiate(out, graph); })
API(cuGraphInstantiate_v2, init, (CUgraphExec * out, CUgraph graph, CUgraphNode*, char*, size_t),
    { instantiate(out, graph); })
API(cuGraphInstantiateWithFlags, init, (CUgraphExec * out, CUgraph graph, unsigned long long),
    { instantiate(out, graph); })
STREAM_API(cuGraphInstantiateWithParams,
           (CUgraphExec * out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* given), {
             instantiate(out, graph);
             given->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
           })

API(cuGraphExecDestroy, init, (CUgraphExec executable), { driver.executables.remove(executable); })
API(cuGraphExecUpdate, context,
    (CUgraphExec executable, CUgraph graph, CUgraphNode*, CUgraphExecUpdateResult* result),
    { return update(*driver.executables.at(executable), graph, result); })
API(cuGraphExecUpdate_v2, context,
    (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* info),
    { return update(*driver.executables.at(executable), graph, &info->result); })

API(cuGraphExecKernelNodeSetParams_v2, context,
    (CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given), {
      node_at(node, CU_GRAPH_NODE_TYPE_KERNEL);
      step_of(executable, node).node.launch = launch_of(*given);
    })

API(cuGraphNodeSetEnabled, init, (CUgraphExec executable, CUgraphNode node, unsigned enabled),
    { step_of(executable, node).enabled = enabled != 0; })

STREAM_API(cuGraphUpload, (CUgraphExec executable, CUstream stream), {
  driver.executables.at(executable);
  resolve(stream);
})

STREAM_API(cuGraphLaunch, (CUgraphExec handle, CUstream stream), {
  // Held, since a full queue lets other threads in.
  const auto executable = driver.executables.at(handle);
  replay(*executable, resolve(stream));
})

API(cuUserObjectCreate, init,
    (CUuserObject * out, void* pointer, CUhostFn destructor, unsigned references, unsigned flags), {
      require(out != nullptr && references > 0 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
      *out = driver.user_objects.add({{pointer, destructor}, references});
    })

API(cuUserObjectRelease, init, (CUuserObject object, unsigned count), { release(object, count); })

API(cuGraphRetainUserObject, init,
    (CUgraph graph, CUuserObject object, unsigned count, unsigned flags), {
      graph_at(graph).user_objects.push_back(driver.user_objects.at(object)->object);
      if (flags == CU_GRAPH_USER_OBJECT_MOVE) release(object, count);
    })
