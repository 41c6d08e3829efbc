// An operation has several versions: the CPU reference, the plain kernel, tuned ones. A table in
// the stage's versions.cpp lists them. run() picks one, the tests check all, `bench` times them.
#pragma once

#include <vector>

#include "common/context.hpp"
#include "common/support/profile.hpp"
#include "common/support/signature.hpp"

namespace pop {

template <class Code>
struct Version {
  const char* name;
  Path path;
  Code* code;                        // null if this program was built without it
  Accepts<Code>* accepts = nullptr;  // null if it takes every problem on every GPU

  template <class... Problem>
  bool takes(const Context& context, const Problem&... problem) const {
    return code && (!accepts || accepts(context, problem...));
  }
};

template <class Code>
struct Versions {
  const char* operation;
  std::vector<Version<Code>> rows;   // for each device: the plain one first, the best one last
  Prepare<Code>* prepare = nullptr;  // refuses bad arguments; false if there is nothing to do
  Code* finish = nullptr;            // what has to follow any version

  // The last row that suits the context and takes the problem.
  template <class... Problem>
  const Version<Code>& pick(const Context& context, const Problem&... problem) const {
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      if (context.allows(operation, row->path, &*row) && row->takes(context, problem...)) {
        return *row;
      }
    }
    throw std::logic_error(concat("no version of ", operation, " runs on ", context.describe()));
  }

  template <class... Arguments>
  void run(Context& context, const Arguments&... arguments) const {
    expect_on_device(context, operation, arguments...);
    if (prepare && !prepare(context, arguments...)) return;
    const Span span(context, operation);  // times it, if anyone asks
    pick(context, arguments...).code(context, arguments...);
    if (finish) finish(context, arguments...);
  }
};

}  // namespace pop
