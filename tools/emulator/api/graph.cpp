// The shape of a graph: its nodes and edges.
#include "tools/emulator/api/graph.hpp"

#include <algorithm>
#include <map>

#include "tools/emulator/api/arrays.hpp"
#include "tools/emulator/api/pools.hpp"
#include "tools/emulator/checker/events.hpp"

using namespace pop_emulator;

namespace {

using Nodes = std::vector<cudaGraphNode_t>;

bool waits_for(const Node& node, cudaGraphNode_t other) {
  return std::count(node.after.begin(), node.after.end(), other);
}

void drop_edge(Node& node, cudaGraphNode_t from) {
  node.after.erase(std::remove(node.after.begin(), node.after.end(), from), node.after.end());
}

template <class Test>
Nodes nodes_where(const Graph& graph, const Test& test) {
  Nodes found;
  for (const auto& node : graph.nodes) {
    if (test(*node)) found.push_back(node.get());
  }
  return found;
}

// Without an array, the caller asks only how many there are.
cudaError_t hand_over(const Nodes& all, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                      size_t* count) {
  if (!count) return cudaErrorInvalidValue;
  for (size_t i = 0; nodes && i < *count; ++i) {
    nodes[i] = i < all.size() ? all[i] : nullptr;
    if (edges) edges[i] = {};
  }
  *count = nodes ? std::min(*count, all.size()) : all.size();
  return cudaSuccess;
}

class Cloner {
 public:
  explicit Cloner(Graph& copy) : copy_(copy) {}

  cudaGraphNode_t twin_of(const Node& node) {  // null in a cycle
    const auto [entry, is_new] = twins_.try_emplace(&node);
    if (!is_new) return entry->second;
    Nodes after;
    for (const cudaGraphNode_t earlier : node.after) {
      after.push_back(twin_of(*earlier));
      if (!after.back()) return nullptr;
    }
    Task task = node.task;
    if (!clone_inner_graphs(task)) return nullptr;
    copy_.nodes.emplace_back(new Node{{}, &copy_, task, node.where, after, node.id, node.enabled});
    return entry->second = copy_.nodes.back().get();
  }

 private:
  static bool clone_inner_graphs(Task& task) {
    bool whole = true;
    const auto renew = [&](std::shared_ptr<Graph>& graph) {
      graph = graph->clone();
      whole &= graph != nullptr;
    };
    if (auto* child = task.target<GraphTask>()) renew(child->graph);
    if (auto* choice = task.target<ConditionalTask>()) {
      std::for_each(choice->bodies.begin(), choice->bodies.end(), renew);
    }
    return whole;
  }

  Graph& copy_;
  std::map<const Node*, cudaGraphNode_t> twins_;
};

const char* label_of(const Node& node) {
  constexpr const char* labels[] = {"kernel", "copy",         "fill", "host", "graph",    "empty",
                                    "wait",   "record event", "",     "",     "allocate", "free",
                                    "",       "conditional"};
  const auto* kernel = node.task.target<KernelTask>();
  return kernel ? kernel->launch.name : labels[type_of(node.task)];
}

}  // namespace

// A library's call counts as one kernel.
cudaGraphNodeType pop_emulator::type_of(const Task& task) {
  if (!task) return cudaGraphNodeTypeEmpty;
  if (task.target<CopyTask>() || task.target<Copy3DTask>()) return cudaGraphNodeTypeMemcpy;
  if (task.target<FillTask>()) return cudaGraphNodeTypeMemset;
  if (task.target<HostTask>()) return cudaGraphNodeTypeHost;
  if (task.target<GraphTask>()) return cudaGraphNodeTypeGraph;
  if (task.target<WaitTask>()) return cudaGraphNodeTypeWaitEvent;
  if (task.target<RecordTask>()) return cudaGraphNodeTypeEventRecord;
  if (task.target<AllocateTask>()) return cudaGraphNodeTypeMemAlloc;
  if (task.target<FreeTask>()) return cudaGraphNodeTypeMemFree;
  if (task.target<ConditionalTask>()) return cudaGraphNodeTypeConditional;
  return cudaGraphNodeTypeKernel;
}

void Node::set(Task new_task) {
  task = std::move(new_task);
  if (checker::present) where = call_stack();
}

cudaGraphNode_t Graph::add(Task task, Nodes after) {
  static uint64_t ids = 0;
  nodes.emplace_back(new Node{{}, this, {}, {}, std::move(after), ++ids});
  nodes.back()->set(std::move(task));
  return nodes.back().get();
}

bool Graph::holds(const cudaGraphNode_t* some, size_t count) const {
  const auto is_ours = [&](cudaGraphNode_t node) {
    return Node::exists(node) && node->graph == this;
  };
  return count == 0 || (some && std::all_of(some, some + count, is_ours));
}

cudaGraphNode_t Graph::twin_of(cudaGraphNode_t original) const {
  for (const auto& node : nodes) {
    if (node->id == original->id) return node.get();
  }
  return nullptr;
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>();
  copy->defaults = defaults;
  Cloner cloner(*copy);
  for (const auto& node : nodes) {
    if (!cloner.twin_of(*node)) return nullptr;
  }
  return copy;
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api_call([&] {
    if (!graph || flags != 0) return cudaErrorInvalidValue;
    *graph = new Graph;
    (*graph)->belongs_to_program = true;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return with_graph(graph, [&] {
    std::unique_ptr<Graph> copy = graph->clone();
    if (!clone || !copy) return cudaErrorInvalidValue;
    copy->belongs_to_program = true;
    return answer(clone, copy.release());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return with_graph(graph, [&] {
    if (!graph->belongs_to_program) return cudaErrorInvalidValue;
    delete graph;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return with_node(node, [&] {
    auto& nodes = node->graph->nodes;
    for (const auto& other : nodes) drop_edge(*other, node);
    nodes.erase(
        std::find_if(nodes.begin(), nodes.end(), [&](auto& each) { return each.get() == node; }));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node,
                                     cudaGraph_t clone) {
  return with_graph(clone, [&] {
    const cudaGraphNode_t found = Node::exists(node) ? clone->twin_of(node) : nullptr;
    return found ? answer(twin, found) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return with_node(node, [&] { return answer(type, type_of(node->task)); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return with_graph(graph, [&] {
    return hand_over(nodes_where(*graph, [](Node&) { return true; }), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return with_graph(graph, [&] {
    const auto is_root = [](Node& node) { return node.after.empty(); };
    return hand_over(nodes_where(*graph, is_root), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* edges, size_t* count) {
  return with_graph(graph, [&] {
    if (!count || !from != !to) return cudaErrorInvalidValue;
    Nodes tails, heads;
    for (const auto& node : graph->nodes) {
      tails.insert(tails.end(), node->after.begin(), node->after.end());
      heads.resize(tails.size(), node.get());
    }
    size_t room = *count;
    hand_over(tails, from, edges, &room);
    return hand_over(heads, to, nullptr, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData* edges, size_t* count) {
  return with_node(node, [&] { return hand_over(node->after, nodes, edges, count); });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           cudaGraphEdgeData* edges, size_t* count) {
  return with_node(node, [&] {
    const auto is_next = [&](Node& other) { return waits_for(other, node); };
    return hand_over(nodes_where(*node->graph, is_next), nodes, edges, count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                     size_t count) {
  return with_graph(graph, [&] {
    if (!graph->holds(from, count) || !graph->holds(to, count)) return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; ++i) {
      if (from[i] == to[i] || waits_for(*to[i], from[i])) return cudaErrorInvalidValue;
      to[i]->after.push_back(from[i]);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                        size_t count) {
  return with_graph(graph, [&] {
    if (!graph->holds(from, count) || !graph->holds(to, count)) return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; ++i) {
      if (!waits_for(*to[i], from[i])) return cudaErrorInvalidValue;
      drop_edge(*to[i], from[i]);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned) {
  return with_graph(graph, [&] {
    std::string text = "digraph {\n";
    for (const auto& node : graph->nodes) {
      text += words("  ", node->id, " [label=\"", label_of(*node), "\"];\n");
      for (const cudaGraphNode_t earlier : node->after) {
        text += words("  ", earlier->id, " -> ", node->id, ";\n");
      }
    }
    FILE* const file = path ? fopen(path, "w") : nullptr;
    if (!file) return cudaErrorOperatingSystem;
    fprintf(file, "%s}\n", text.c_str());
    return fclose(file) == 0 ? cudaSuccess : cudaErrorOperatingSystem;
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}
