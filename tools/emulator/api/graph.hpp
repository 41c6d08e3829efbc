// A graph is a set of tasks, each of which waits for some others. When it runs, nodes that do not
// depend on each other go to different streams, so the checker finds the races between them.
#pragma once

#include <memory>
#include <vector>

#include "tools/emulator/api/handles.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/runtime/tasks.hpp"

struct CUgraphNode_st : pop_emulator::Listed<CUgraphNode_st> {
  cudaGraph_t graph;
  pop_emulator::Task task;  // empty for an empty node
  pop_emulator::CallStack where;
  std::vector<cudaGraphNode_t> after;
  uint64_t id;  // which its clones share
  bool enabled = true;
  std::vector<void*> arguments{};  // for cudaGraphKernelNodeGetParams

  void set(pop_emulator::Task new_task);
};

struct CUgraph_st : pop_emulator::Listed<CUgraph_st> {
  struct Default {
    cudaGraphConditionalHandle handle;
    unsigned value;
  };

  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
  std::vector<Default> defaults;
  bool belongs_to_program = false;  // and not to a node, or to a capture

  cudaGraphNode_t add(pop_emulator::Task task, std::vector<cudaGraphNode_t> after);
  bool holds(const cudaGraphNode_t* some, size_t count) const;
  cudaGraphNode_t twin_of(cudaGraphNode_t original) const;  // or null

  // In the clone, each node stands after those that it waits for. Null if there is no such order.
  std::unique_ptr<CUgraph_st> clone() const;
};

namespace pop_emulator {

using Graph = CUgraph_st;
using Node = CUgraphNode_st;

struct GraphTask {
  std::shared_ptr<Graph> graph;  // a clone
  cudaError_t operator()(Stream& stream) const;
};

struct ConditionalTask {
  cudaGraphConditionalHandle handle;
  cudaGraphConditionalNodeType type;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::vector<cudaGraph_t> handles_of_bodies{};  // for the program, which fills them

  cudaError_t operator()(Stream& stream) const;
};

struct RecordTask {
  cudaEvent_t event;
  cudaError_t operator()(Stream& stream) const { return cudaEventRecord(event, &stream); }
};

struct WaitTask {
  cudaEvent_t event;
  cudaError_t operator()(Stream& stream) const { return cudaStreamWaitEvent(&stream, event); }
};

cudaGraphNodeType type_of(const Task& task);
bool is_captured(const Stream& stream);
bool is_condition(cudaGraphConditionalHandle handle);

// The node of an executable graph that was made from this one, or null.
cudaGraphNode_t node_in(cudaGraphExec_t exec, cudaGraphNode_t original);

template <class Body>
cudaError_t with_graph(cudaGraph_t graph, const Body& body) {
  return api_call([&] { return Graph::exists(graph) ? body() : cudaErrorInvalidValue; });
}

template <class Body>
cudaError_t with_node(cudaGraphNode_t node, const Body& body) {
  return api_call([&] { return Node::exists(node) ? body() : cudaErrorInvalidValue; });
}

}  // namespace pop_emulator
