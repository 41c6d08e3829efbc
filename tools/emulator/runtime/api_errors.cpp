// How a call of the runtime begins, and what becomes of its error.
#include <utility>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/gpu.hpp"

namespace pop_emulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

// While kernels run, the thread that launched them holds the GPU's mutex.
std::recursive_mutex& mutex_for_caller() {
  static std::recursive_mutex among_kernels;
  return running_block ? among_kernels : gpu().mutex;
}

}  // namespace

ApiCall::ApiCall() : watched_(std::exchange(watched, nullptr)), mutex_(mutex_for_caller()) {
  if (watched_) checker::cannot_be_undone();
  mutex_.lock();
}

ApiCall::~ApiCall() {
  mutex_.unlock();
  watched = watched_;
}

cudaError_t remember_error(cudaError_t error) {
  if (error && !running_block) last_error = error;
  return error;
}

void forget_fault() { gpu().fault = last_error = cudaSuccess; }

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaPeekAtLastError() { return running_block ? cudaSuccess : last_error; }

cudaError_t cudaGetLastError() {
  if (running_block) return cudaSuccess;
  const std::lock_guard lock(gpu().mutex);
  return std::exchange(last_error, last_error ? gpu().fault : cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) {
#define POP_NAME(name, number) \
  case number: return "cudaError" #name;
  switch (error) {
    POP_CUDA_ERRORS(POP_NAME)
    case cudaSuccess: return "cudaSuccess";
  }
#undef POP_NAME
  return "unrecognized error code";
}

// An error that the emulator never returns has only its name.
const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidPitchValue: return "invalid pitch argument";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidDevicePointer: return "invalid device pointer";
    case cudaErrorInvalidChannelDescriptor: return "invalid channel descriptor";
    case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
    case cudaErrorInvalidFilterSetting: return "linear filtering not supported for non-float type";
    case cudaErrorInvalidNormSetting: return "read as normalized float not supported for data type";
    case cudaErrorInsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorNoKernelImageForDevice:
      return "no kernel image is available for execution on the device";
    case cudaErrorUnsupportedLimit: return "limit is not supported on this architecture";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorIllegalState: return "the operation cannot be performed in the present state";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    case cudaErrorLaunchTimeout: return "the launch timed out and was terminated";
    case cudaErrorPeerAccessUnsupported:
      return "peer access is not supported between these two devices";
    case cudaErrorPeerAccessNotEnabled: return "peer access has not been enabled";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorHostMemoryAlreadyRegistered:
      return "part or all of the requested memory range is already mapped";
    case cudaErrorHostMemoryNotRegistered:
      return "pointer does not correspond to a registered memory region";
    case cudaErrorIllegalInstruction: return "an illegal instruction was encountered";
    case cudaErrorMisalignedAddress: return "misaligned address";
    case cudaErrorLaunchFailure: return "unspecified launch failure";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorNotPermitted: return "operation not permitted";
    case cudaErrorNotSupported: return "operation not supported";
    case cudaErrorStreamCaptureUnsupported:
      return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated:
      return "operation failed due to a previous error during capture";
    case cudaErrorStreamCaptureMerge:
      return "operation would result in a merge of separate capture sequences";
    case cudaErrorStreamCaptureUnmatched:
      return "capture was not ended in the same stream as it began";
    case cudaErrorStreamCaptureUnjoined: return "capturing stream has unjoined work";
    case cudaErrorStreamCaptureIsolation:
      return "dependency created on uncaptured work in another stream";
    case cudaErrorStreamCaptureImplicit:
      return "operation would make the legacy stream depend on a capturing blocking stream";
    case cudaErrorCapturedEvent:
      return "operation not permitted on an event last recorded in a capturing stream";
    case cudaErrorStreamCaptureWrongThread:
      return "attempt to terminate a thread-local capture sequence from another thread";
    case cudaErrorGraphExecUpdateFailure:
      return "the graph update was not performed because it included changes which violated "
             "constraints specific to instantiated graph update";
    case cudaErrorInvalidClusterSize:
      return "a kernel launch error has occurred due to cluster misconfiguration";
    case cudaErrorUnknown: return "unknown error";
    default: return cudaGetErrorName(error);
  }
}
