// What a graph's nodes do: from the program's descriptions to tasks, and back.
#include "tools/emulator/api/arrays.hpp"
#include "tools/emulator/api/graph.hpp"
#include "tools/emulator/api/launches.hpp"
#include "tools/emulator/api/pools.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"

using namespace pop_emulator;

namespace {

struct Described {  // a task, or why there is none
  Task task;
  cudaError_t error = cudaSuccess;
};

Described invalid(cudaError_t error = cudaErrorInvalidValue) { return {{}, error}; }

Described describe(const cudaKernelNodeParams* what) {
  if (!what) return invalid();
  if (!what->func) return invalid(cudaErrorInvalidDeviceFunction);
  if (what->extra) not_covered("a kernel's arguments in `extra`: pass them in kernelParams");
  const Parameter* const parameters = gpu().kernels[what->func].signature.parameters;
  if (!what->kernelParams && parameters && parameters->bytes) return invalid();
  const KernelTask task = kernel_task({what->gridDim, what->blockDim, what->sharedMemBytes},
                                      what->func, what->kernelParams);
  return {task, validate(task.launch)};
}

Described describe(const cudaMemcpy3DParms* what) {
  return what ? Described{Copy3DTask{*what, true}} : invalid();
}

Described describe(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return {CopyTask{{to, bytes}, {from, bytes}, kind, true}};
}

Described describe(const cudaMemsetParams* what) {
  const unsigned size = what ? what->elementSize : 0;
  if (size != 1 && size != 2 && size != 4) return invalid();
  const size_t row_bytes = what->width * size;
  const Span rows{what->dst, row_bytes, what->height, what->height > 1 ? what->pitch : row_bytes};
  return rows.pitch < row_bytes ? invalid() : Described{FillTask{rows, what->value, size, true}};
}

Described describe(const cudaHostNodeParams* what) {
  return what && what->fn ? Described{HostTask{what->fn, what->userData}} : invalid();
}

Described describe(cudaGraph_t child) {
  const std::shared_ptr<Graph> copy = Graph::exists(child) ? child->clone() : nullptr;
  return copy ? Described{GraphTask{copy}} : invalid();
}

Described describe(cudaMemAllocNodeParams* what, const void* caller) {
  if (!what) return invalid();
  AllocateTask task;
  const cudaError_t error = task.prepare(&what->dptr, what->bytesize, caller);
  return {task, error};
}

Described describe(const cudaConditionalNodeParams& what) {
  const unsigned most = what.type == cudaGraphCondTypeWhile ? 1
                        : what.type == cudaGraphCondTypeIf  ? 2
                                                            : UINT_MAX;
  if (!is_condition(what.handle) || what.size == 0 || what.size > most) return invalid();
  ConditionalTask task{what.handle, what.type, {}};
  for (unsigned i = 0; i < what.size; ++i) {
    task.handles_of_bodies.push_back(task.bodies.emplace_back(new Graph).get());
  }
  return {task};
}

Described describe(cudaGraphNodeParams* what, const void* caller) {
  if (!what) return invalid();
  switch (what->type) {
    case cudaGraphNodeTypeKernel: return describe(&what->kernel);
    case cudaGraphNodeTypeMemcpy: return describe(&what->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return describe(&what->memset);
    case cudaGraphNodeTypeHost: return describe(&what->host);
    case cudaGraphNodeTypeGraph: return describe(what->graph.graph);
    case cudaGraphNodeTypeEmpty: return {};
    case cudaGraphNodeTypeWaitEvent: return {WaitTask{what->eventWait.event}};
    case cudaGraphNodeTypeEventRecord: return {RecordTask{what->eventRecord.event}};
    case cudaGraphNodeTypeMemAlloc: return describe(&what->alloc, caller);
    case cudaGraphNodeTypeMemFree: return {FreeTask{what->free.dptr, caller}};
    case cudaGraphNodeTypeConditional: return describe(what->conditional);
    default: return invalid();
  }
}

// These two are called with the GPU's mutex held, which describe() needs too.
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     size_t count, const Described& what) {
  if (!node || !Graph::exists(graph) || !graph->holds(after, count)) return cudaErrorInvalidValue;
  if (!what.error) *node = graph->add(what.task, {after, after + count});
  return what.error;
}

cudaError_t set_node(cudaGraphNode_t node, Described what) {
  if (what.error) return what.error;
  if (!Node::exists(node) || type_of(what.task) != type_of(node->task)) {
    return cudaErrorInvalidValue;
  }
  if (const auto* old = node->task.target<KernelTask>()) {  // its attributes stay
    Launch& launch = what.task.target<KernelTask>()->launch;
    launch.cluster = old->launch.cluster;
    launch.cooperative = old->launch.cooperative;
  }
  node->set(what.task);
  return cudaSuccess;
}

template <class Kind, class Body>
cudaError_t with_task(cudaGraphNode_t node, const Body& body) {
  return with_node(node, [&] {
    Kind* const task = node->task.target<Kind>();
    return task ? body(*task) : cudaErrorInvalidValue;
  });
}

}  // namespace

#define POP_NODE_CALLS(add, set, described, ...)                                            \
  cudaError_t cudaGraphAdd##add(cudaGraphNode_t* node, cudaGraph_t graph,                   \
                                const cudaGraphNode_t* after, size_t count, __VA_ARGS__) {  \
    return api_call([&] { return add_node(node, graph, after, count, described); });        \
  }                                                                                         \
  cudaError_t cudaGraph##set(cudaGraphNode_t node, __VA_ARGS__) {                           \
    return api_call([&] { return set_node(node, described); });                             \
  }                                                                                         \
  cudaError_t cudaGraphExec##set(cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__) { \
    return api_call([&] { return set_node(node_in(exec, node), described); });              \
  }
POP_NODE_CALLS(KernelNode, KernelNodeSetParams, describe(what), const cudaKernelNodeParams* what)
POP_NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, describe(what), const cudaMemcpy3DParms* what)
POP_NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D, describe(to, from, bytes, kind), void* to,
               const void* from, size_t bytes, cudaMemcpyKind kind)
POP_NODE_CALLS(MemsetNode, MemsetNodeSetParams, describe(what), const cudaMemsetParams* what)
POP_NODE_CALLS(HostNode, HostNodeSetParams, describe(what), const cudaHostNodeParams* what)
POP_NODE_CALLS(ChildGraphNode, ChildGraphNodeSetParams, describe(child), cudaGraph_t child)
POP_NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent, {RecordTask{event}}, cudaEvent_t event)
POP_NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, {WaitTask{event}}, cudaEvent_t event)
#undef POP_NODE_CALLS

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return api_call([&] { return add_node(node, graph, after, count, {}); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count,
                                     cudaMemAllocNodeParams* what) {
  const void* const caller = POP_CALLER;
  return api_call([&] { return add_node(node, graph, after, count, describe(what, caller)); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, void* pointer) {
  const FreeTask task{pointer, POP_CALLER};
  return api_call([&] { return add_node(node, graph, after, count, {task}); });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData*, size_t count, cudaGraphNodeParams* what) {
  const void* const caller = POP_CALLER;
  return api_call([&] {
    const cudaError_t error = add_node(node, graph, after, count, describe(what, caller));
    if (auto* choice = error ? nullptr : (*node)->task.target<ConditionalTask>()) {
      what->conditional.phGraph_out = choice->handles_of_bodies.data();
    }
    return error;
  });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             size_t count, cudaGraphNodeParams* what) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, what);
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* what) {
  const void* const caller = POP_CALLER;
  return api_call([&] { return set_node(node, describe(what, caller)); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                       cudaGraphNodeParams* what) {
  const void* const caller = POP_CALLER;
  return api_call([&] { return set_node(node_in(exec, node), describe(what, caller)); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* what) {
  return with_node(node, [&] {
    if (type_of(node->task) != cudaGraphNodeTypeKernel) return cudaErrorInvalidValue;
    const auto* const task = node->task.target<KernelTask>();
    if (!task || !task->launch.parameters) {
      not_covered(
          "reading back a library's node, or a launch that left overloads, template arguments or "
          "default arguments to the compiler");
    }
    const Launch& launch = task->launch;
    note_signature(launch);
    node->arguments = addresses_of_arguments(launch);
    return answer(what, {const_cast<void*>(launch.function), launch.grid, launch.block,
                         static_cast<unsigned>(launch.shared_bytes), node->arguments.data()});
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* what) {
  return with_node(node, [&] {
    if (const auto* box = node->task.target<Copy3DTask>()) return answer(what, box->copy);
    return with_task<CopyTask>(node, [&](const CopyTask& task) {
      const auto pitched = [](const Span& span) {
        return make_cudaPitchedPtr(span.row(0), span.pitch, span.row_bytes, span.rows);
      };
      const cudaExtent extent{task.to.row_bytes, task.to.rows, 1};
      return answer(
          what,
          {nullptr, {}, pitched(task.from), nullptr, {}, pitched(task.to), extent, task.kind});
    });
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* what) {
  return with_task<FillTask>(node, [&](const FillTask& task) {
    return answer(what, {task.to.row(0), task.to.pitch, task.value, task.element_bytes,
                         task.to.row_bytes / task.element_bytes, task.to.rows});
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* what) {
  return with_task<HostTask>(node, [&](const HostTask& task) {
    return answer(what, {task.function, task.data});
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return with_task<GraphTask>(node,
                              [&](GraphTask& task) { return answer(child, task.graph.get()); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return with_task<RecordTask>(node, [&](RecordTask& task) { return answer(event, task.event); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return with_task<WaitTask>(node, [&](WaitTask& task) { return answer(event, task.event); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* what) {
  return with_task<AllocateTask>(node, [&](const AllocateTask& task) {
    cudaMemAllocNodeParams found{{cudaMemAllocationTypePinned}};
    found.poolProps.location = {cudaMemLocationTypeDevice, 0};
    found.bytesize = task.region ? task.region->bytes : 0;
    found.dptr = task.region ? task.region->begin : nullptr;
    return answer(what, found);
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* address_of_pointer) {
  return with_task<FreeTask>(node, [&](const FreeTask& task) {
    return answer(static_cast<void**>(address_of_pointer), task.pointer);
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return with_task<KernelTask>(node, [&](KernelTask& task) {
    if (!value) return cudaErrorInvalidValue;
    apply_attribute(task.launch, id, *value);
    return cudaSuccess;
  });
}

// A node does not keep the attributes that are hints.
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return with_task<KernelTask>(node, [&](const KernelTask& task) {
    const dim3 cluster = task.launch.cluster;
    cudaKernelNodeAttrValue found{};
    if (id == cudaLaunchAttributeCooperative) found.cooperative = task.launch.cooperative;
    if (id == cudaLaunchAttributeClusterDimension) {
      found.clusterDim = {cluster.x, cluster.y, cluster.z};
    }
    return answer(value, found);
  });
}
