// One run of a command: the context that its flags chose, and its output.
#pragma once

#include <algorithm>

#include "common/context.hpp"
#include "common/error.hpp"
#include "common/support/cli/output.hpp"

namespace pop {

class Run : public Output {
 public:
  Run(std::string title, OutputSettings output, const Settings& settings)
      : Output(std::move(title), std::move(output)), context_(settings) {}

  Context& context() { return context_; }

  // Whether a flag, such as "--seed", stood on the command line.
  bool given(const std::string& flag) const {
    return std::find(given_.begin(), given_.end(), flag) != given_.end();
  }
  // A flag is used or refused. These would have no effect, so it is an error if one was given:
  // refuse({"--beta1"}, "with --optimizer sgd").
  void refuse(const std::vector<std::string>& flags, const std::string& when) const {
    for (const std::string& flag : flags) {
      if (given(flag)) throw InputError(flag, " has no effect ", when, ": leave it out");
    }
  }
  void set_given(std::vector<std::string> flags) { given_ = std::move(flags); }

  void fail() { failed_ = true; }  // the run goes on, and ends with status 1
  bool failed() const { return failed_; }

 private:
  Context context_;
  std::vector<std::string> given_;
  bool failed_ = false;
};

}  // namespace pop
