// PyTorch asks NVML who else uses the device when it words an OutOfMemoryError. Nobody does.
#pragma GCC visibility push(default)
extern "C" {

constexpr int success = 0, not_supported = 3;

int nvmlInit_v2() { return success; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* /*id*/, void** /*device*/) { return success; }

int nvmlDeviceGetComputeRunningProcesses(void* /*device*/, unsigned* count, void* /*processes*/) {
  *count = 0;
  return success;
}

int nvmlDeviceGetCount_v2() { return not_supported; }
int nvmlDeviceGetGpuFabricInfoV() { return not_supported; }
int nvmlDeviceGetNvLinkRemoteDeviceType() { return not_supported; }
int nvmlDeviceGetNvLinkRemotePciInfo_v2() { return not_supported; }
int nvmlSystemGetCudaDriverVersion_v2() { return not_supported; }
}
#pragma GCC visibility pop
