// Executable graphs: making, updating and running them.
#include <atomic>
#include <deque>
#include <map>

#include "tools/emulator/api/graph.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/predictor.hpp"

using namespace pop_emulator;

struct CUgraphExec_st : Listed<CUgraphExec_st> {
  std::shared_ptr<Graph> graph;
  unsigned long long flags;
  Progress last_launch{};  // the next one waits for it, in any stream
};

namespace {

template <class Body>
cudaError_t with_exec(cudaGraphExec_t exec, const Body& body) {
  return api_call([&] { return CUgraphExec_st::exists(exec) ? body() : cudaErrorInvalidValue; });
}

// A stream whose work so far comes before this anyway, so that using it orders nothing more.
Stream& stream_for_node(const Progress& after) {
  static auto& all = *new std::vector<Stream*>;
  for (Stream* stream : all) {
    if (after.covers(stream->last) || host_progress().covers(stream->last)) return *stream;
  }
  return *all.emplace_back(create_stream(cudaStreamNonBlocking));
}

std::deque<std::atomic<unsigned>>& conditions() {  // by handle, from 1
  static auto& all = *new std::deque<std::atomic<unsigned>>;
  return all;
}

// Nodes pair up by their order, as CUDA pairs them.
cudaGraphExecUpdateResultInfo compare_shapes(const Graph& old, const Graph& fresh) {
  if (old.nodes.size() != fresh.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  std::map<cudaGraphNode_t, cudaGraphNode_t> partners;
  for (size_t i = 0; i < old.nodes.size(); ++i) {
    const Node& before = *old.nodes[i];
    const cudaGraphNode_t now = fresh.nodes[i].get();
    partners[now] = old.nodes[i].get();
    std::vector<cudaGraphNode_t> after;
    for (const cudaGraphNode_t earlier : now->after) after.push_back(partners[earlier]);
    if (after != before.after) return {cudaGraphExecUpdateErrorTopologyChanged, now};
    if (type_of(now->task) != type_of(before.task))
      return {cudaGraphExecUpdateErrorNodeTypeChanged, now};
  }
  return {cudaGraphExecUpdateSuccess};
}

}  // namespace

cudaError_t GraphTask::operator()(Stream& stream) const {
  for (const Graph::Default& each : graph->defaults) conditions()[each.handle - 1] = each.value;
  enqueue(stream);
  if (predictor) predictor->graph_begins();
  const Progress start = stream.after;
  Progress end;
  std::map<cudaGraphNode_t, Progress> done;
  cudaError_t error = cudaSuccess;
  for (size_t i = 0; i < graph->nodes.size() && !error && !gpu().fault; ++i) {
    Node& node = *graph->nodes[i];
    Progress after = start;
    for (const cudaGraphNode_t earlier : node.after) after.add(done[earlier]);
    Stream& own = stream_for_node(after);
    own.after.add(after);
    enqueue(own);
    const OnBehalfOf maker(node.where);
    if (node.task && node.enabled) error = node.task(own);
    end.add(done[&node] = own.after);
  }
  if (predictor) predictor->graph_ends();
  stream.after.add(end);
  enqueue(stream);
  return error;
}

cudaError_t ConditionalTask::operator()(Stream& stream) const {
  const std::atomic<unsigned>& value = conditions()[handle - 1];
  if (type != cudaGraphCondTypeWhile) {
    const unsigned chosen = type == cudaGraphCondTypeIf ? !value : +value;
    return chosen < bodies.size() ? GraphTask{bodies[chosen]}(stream) : cudaSuccess;
  }
  cudaError_t error = cudaSuccess;
  while (value && !error && !gpu().fault) error = GraphTask{bodies[0]}(stream);
  return error;
}

cudaGraphNode_t pop_emulator::node_in(cudaGraphExec_t exec, cudaGraphNode_t original) {
  const bool known = CUgraphExec_st::exists(exec) && Node::exists(original);
  return known ? exec->graph->twin_of(original) : nullptr;
}

bool pop_emulator::is_condition(cudaGraphConditionalHandle handle) {
  return handle - 1 < conditions().size();
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  return with_graph(graph, [&] {
    conditions().emplace_back(0);
    if (flags & cudaGraphCondAssignDefault) graph->defaults.push_back({conditions().size(), value});
    return answer(handle, conditions().size());
  });
}

void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
  const Call call(POP_CALLER);
  if (!is_condition(handle)) {
    call.refuse(Fault::illegal_launch, "illegal launch", "sets a condition that does not exist",
                "Pass the handle that cudaGraphConditionalHandleCreate gave.",
                cudaErrorIllegalAddress);
  }
  conditions()[handle - 1] = value;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph,
                                 unsigned long long flags) {
  return with_graph(graph, [&] {
    const std::shared_ptr<Graph> copy = graph->clone();
    if (!exec || !copy) return cudaErrorInvalidValue;
    *exec = new CUgraphExec_st{{}, copy, flags};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(exec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* how) {
  if (!how) return remember_error(cudaErrorInvalidValue);
  const cudaError_t error = cudaGraphInstantiate(exec, graph, how->flags);
  how->errNode_out = nullptr;
  how->result_out = error ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
  return error;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, cudaGraphNode_t* culprit,
                                 char* log, size_t log_bytes) {
  if (culprit) *culprit = nullptr;
  if (log && log_bytes > 0) log[0] = '\0';
  return cudaGraphInstantiate(exec, graph);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags) {
  return with_exec(exec, [&] { return answer(flags, exec->flags); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return with_exec(exec, [&] {
    const std::unique_ptr<Graph> fresh = Graph::exists(graph) ? graph->clone() : nullptr;
    if (!fresh || !info) return cudaErrorInvalidValue;
    *info = compare_shapes(*exec->graph, *fresh);
    if (info->errorNode) info->errorNode = graph->twin_of(info->errorNode);
    if (info->result != cudaGraphExecUpdateSuccess) return cudaErrorGraphExecUpdateFailure;
    for (size_t i = 0; i < fresh->nodes.size(); ++i) {
      exec->graph->nodes[i]->task = fresh->nodes[i]->task;
      exec->graph->nodes[i]->where = fresh->nodes[i]->where;
    }
    exec->graph->defaults = fresh->defaults;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphNode_t* culprit,
                                cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info{cudaGraphExecUpdateError};
  const cudaError_t error = cudaGraphExecUpdate(exec, graph, &info);
  if (culprit) *culprit = info.errorNode;
  if (result) *result = info.result;
  return error;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
  return api_call([&] {
    const cudaGraphNode_t twin = node_in(exec, node);
    if (!twin || type_of(twin->task) > cudaGraphNodeTypeMemset) return cudaErrorInvalidValue;
    twin->enabled = enabled;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* enabled) {
  return api_call([&] {
    const cudaGraphNode_t twin = node_in(exec, node);
    return twin ? answer(enabled, twin->enabled) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream) {
  return with_exec(exec, [&] { return with_stream(stream, [](Stream&) { return cudaSuccess; }); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t handle) {
  return with_exec(exec, [&] {
    return with_stream(handle, [&](Stream& stream) {
      if (is_captured(stream)) return submit(handle, GraphTask{exec->graph->clone()});
      stream.after.add(exec->last_launch);
      const cudaError_t error = submit(handle, GraphTask{exec->graph});
      exec->last_launch = stream.after;
      return error;
    });
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  return with_exec(exec, [&] {
    delete exec;
    return cudaSuccess;
  });
}
