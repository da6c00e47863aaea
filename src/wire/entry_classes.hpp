// What is assumed of an entry point that kerntime has no model of. Unless it is listed as harmless, it keeps the waits
// round it, so a new version of CUDA can make kerntime miss a redundant wait but never remove a needed one.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.hpp"

namespace kerntime::wire {

enum class EntryClass : std::uint8_t {
  harmless,
  observes,        // it submits nothing, but what it does may depend on what has finished
  opaque,          // it may submit work too
  shares,          // memory or an event becomes visible to another process, API or device
  external_order,  // it submits or orders work in ways that cannot be followed
};

// These submit nothing, show nothing of the GPU's progress, and change nothing that queued work uses. Whole names,
// since a prefix would also vouch for entry points that do not exist yet.
inline constexpr std::string_view kHarmless =
    " Array3DCreate Array3DGetDescriptor ArrayCreate ArrayGetDescriptor ArrayGetInfo ArrayGetMemoryRequirements "
    "ArrayGetPlane ArrayGetSparseProperties ChooseDevice CoredumpDeregisterCompleteCallback "
    "CoredumpDeregisterStartCallback CoredumpGetAttribute CoredumpGetAttributeGlobal "
    "CoredumpRegisterCompleteCallback CoredumpRegisterStartCallback CoredumpSetAttribute CoredumpSetAttributeGlobal "
    "CreateChannelDesc CreateSurfaceObject CreateTextureObject CtxEnablePeerAccess CtxGetApiVersion "
    "CtxGetCacheConfig CtxGetCurrent CtxGetDevResource CtxGetDevice CtxGetExecAffinity CtxGetFlags CtxGetId "
    "CtxGetLimit CtxGetSharedMemConfig CtxGetStreamPriorityRange CtxPopCurrent CtxPushCurrent CtxSetCacheConfig "
    "CtxSetCurrent CtxSetFlags CtxSetSharedMemConfig DevResourceGenerateDesc DevSmResourceSplit "
    "DevSmResourceSplitByCount DeviceCanAccessPeer DeviceComputeCapability DeviceEnablePeerAccess DeviceGet "
    "DeviceGetAttribute DeviceGetByPCIBusId DeviceGetCacheConfig DeviceGetCliqueCount DeviceGetCliqueInfo "
    "DeviceGetCount DeviceGetDefaultMemPool DeviceGetDevResource DeviceGetExecAffinitySupport DeviceGetExecutionCtx "
    "DeviceGetFabricClusterUuid DeviceGetHostAtomicCapabilities DeviceGetLimit DeviceGetLuid DeviceGetMemPool "
    "DeviceGetName DeviceGetP2PAtomicCapabilities DeviceGetP2PAttribute DeviceGetPCIBusId DeviceGetProperties "
    "DeviceGetSharedMemConfig DeviceGetStreamPriorityRange DeviceGetTexture1DLinearMaxWidth DeviceGetUuid "
    "DevicePrimaryCtxGetState DevicePrimaryCtxSetFlags DeviceRegisterAsyncNotification DeviceSetCacheConfig "
    "DeviceSetMemPool DeviceSetSharedMemConfig DeviceTotalMem DeviceUnregisterAsyncNotification "
    "DriverGetGpuCodeIsaVersion DriverGetVersion EventCreate EventCreateWithFlags EventDestroy FuncGetAttribute "
    "FuncGetAttributes FuncGetModule FuncGetName FuncGetParamCount FuncGetParamInfo FuncIsLoaded FuncLoad "
    "FuncSetAttribute FuncSetCacheConfig FuncSetSharedMemConfig GLGetDevices GetChannelDesc GetDevice "
    "GetDeviceCount GetDeviceFlags GetDeviceProperties GetDevicePropertiesR0600 GetDriverEntryPoint "
    "GetDriverEntryPointByVersion GetErrorName GetErrorString GetExportTable GetFuncBySymbol GetKernel GetLastError "
    "GetMipmappedArrayLevel GetProcAddress GetSurfaceObjectResourceDesc GetSymbolAddress GetSymbolSize "
    "GetTextureObjectResourceDesc GetTextureObjectResourceViewDesc GetTextureObjectTextureDesc "
    "GraphAddBatchMemOpNode GraphAddChildGraphNode GraphAddDependencies GraphAddEmptyNode GraphAddEventRecordNode "
    "GraphAddEventWaitNode GraphAddHostNode GraphAddKernelNode GraphAddMemAllocNode GraphAddMemFreeNode "
    "GraphAddMemcpyNode GraphAddMemcpyNode1D GraphAddMemcpyNodeFromSymbol GraphAddMemcpyNodeToSymbol "
    "GraphAddMemsetNode GraphAddNode GraphBatchMemOpNodeGetParams GraphBatchMemOpNodeSetParams "
    "GraphChildGraphNodeGetGraph GraphClone GraphConditionalHandleCreate GraphCreate GraphDebugDotPrint "
    "GraphDestroy GraphDestroyNode GraphEventRecordNodeGetEvent GraphEventRecordNodeSetEvent "
    "GraphEventWaitNodeGetEvent GraphEventWaitNodeSetEvent GraphExecDestroy GraphExecGetFlags GraphExecGetId "
    "GraphGetEdges GraphGetId GraphGetNodes GraphGetRootNodes GraphHostNodeGetParams GraphHostNodeSetParams "
    "GraphInstantiate GraphInstantiateWithFlags GraphInstantiateWithParams GraphKernelNodeCopyAttributes "
    "GraphKernelNodeGetAttribute GraphKernelNodeGetParams GraphKernelNodeSetAttribute GraphKernelNodeSetParams "
    "GraphMemAllocNodeGetParams GraphMemFreeNodeGetParams GraphMemcpyNodeGetParams GraphMemcpyNodeSetParams "
    "GraphMemcpyNodeSetParams1D GraphMemcpyNodeSetParamsFromSymbol GraphMemcpyNodeSetParamsToSymbol "
    "GraphMemsetNodeGetParams GraphMemsetNodeSetParams GraphNodeFindInClone GraphNodeGetContainingGraph "
    "GraphNodeGetDependencies GraphNodeGetDependentNodes GraphNodeGetEnabled GraphNodeGetLocalId GraphNodeGetParams "
    "GraphNodeGetToolsId GraphNodeGetType GraphNodeSetParams GraphReleaseUserObject GraphRemoveDependencies "
    "GraphRetainUserObject HostGetDevicePointer HostGetFlags InitDevice KernelGetAttribute KernelGetFunction "
    "KernelGetLibrary KernelGetName KernelGetParamCount KernelGetParamInfo KernelSetAttribute "
    "KernelSetAttributeForDevice KernelSetCacheConfig LibraryEnumerateKernels LibraryGetGlobal LibraryGetKernel "
    "LibraryGetKernelCount LibraryGetManaged LibraryGetModule LibraryGetUnifiedFunction LinkAddData LinkAddFile "
    "LinkComplete LinkCreate LinkDestroy LogsCurrent LogsDumpToFile LogsDumpToMemory LogsRegisterCallback "
    "LogsUnregisterCallback MemAddressReserve MemCreate MemGetAccess MemGetAddressRange MemGetAllocationGranularity "
    "MemGetAllocationPropertiesFromHandle MemGetDefaultMemPool MemGetMemPool MemHostGetDevicePointer "
    "MemHostGetFlags MemMap MemPoolCreate MemPoolGetAccess MemRetainAllocationHandle MemSetMemPool "
    "MipmappedArrayCreate MipmappedArrayGetLevel MipmappedArrayGetMemoryRequirements "
    "MipmappedArrayGetSparseProperties ModuleEnumerateFunctions ModuleGetFunction ModuleGetFunctionCount "
    "ModuleGetGlobal ModuleGetLoadingMode ModuleGetSurfRef ModuleGetTexRef MulticastGetGranularity "
    "OccupancyAvailableDynamicSMemPerBlock OccupancyMaxActiveBlocksPerMultiprocessor "
    "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags OccupancyMaxActiveClusters OccupancyMaxPotentialBlockSize "
    "OccupancyMaxPotentialBlockSizeWithFlags OccupancyMaxPotentialClusterSize PeekAtLastError PointerGetAttribute "
    "PointerGetAttributes RuntimeGetVersion SetDevice SetDeviceFlags SetValidDevices StreamBeginCapture "
    "StreamBeginCaptureToGraph StreamCopyAttributes StreamCreate StreamCreateWithFlags StreamCreateWithPriority "
    "StreamDestroy StreamEndCapture StreamGetAttribute StreamGetCaptureInfo StreamGetCtx StreamGetDevResource "
    "StreamGetDevice StreamGetFlags StreamGetGreenCtx StreamGetId StreamGetPriority StreamIsCapturing "
    "StreamSetAttribute StreamUpdateCaptureDependencies SurfObjectCreate SurfObjectGetResourceDesc "
    "TensorMapEncodeIm2col TensorMapEncodeIm2colWide TensorMapEncodeTiled TensorMapReplaceAddress TexObjectCreate "
    "TexObjectGetResourceDesc TexObjectGetResourceViewDesc TexObjectGetTextureDesc ThreadExchangeStreamCaptureMode "
    "UserObjectCreate UserObjectRetain VDPAUGetDevice ";

inline constexpr std::string_view kObserving =
    " CtxDisablePeerAccess CtxResetPersistingL2Cache CtxSetLimit DeviceDisablePeerAccess DeviceGetGraphMemAttribute "
    "DeviceGraphMemTrim DevicePrimaryCtxRelease DeviceSetGraphMemAttribute DeviceSetLimit "
    "GraphExecHostNodeSetParams GraphExecKernelNodeSetParams GraphExecMemcpyNodeSetParams "
    "GraphExecMemcpyNodeSetParams1D GraphExecMemcpyNodeSetParamsFromSymbol GraphExecMemcpyNodeSetParamsToSymbol "
    "GraphExecMemsetNodeSetParams GraphExecUpdate MemAddressFree MemAdvise MemGetInfo MemPoolDestroy "
    "MemPoolGetAttribute MemPoolSetAccess MemPoolSetAttribute MemPoolTrimTo MemRangeGetAttribute "
    "MemRangeGetAttributes MemRelease MemSetAccess ProfilerInitialize ProfilerStart ProfilerStop UserObjectRelease ";

// "cuMemcpyDtoH_v2_ptds" gives "cuMemcpyDtoH".
inline std::string_view without_symbol_suffix(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

// `stem` is a name without its "cu" or "cuda".
inline EntryClass class_of(std::string_view stem) {
  if (has_word(kHarmless, stem)) return EntryClass::harmless;
  if (has_word(kObserving, stem)) return EntryClass::observes;
  if (starts_with_any(stem, {"Launch", "GreenCtx", "ExecutionCtx", "GLMap", "GLUnmap", "EGLStream", "GraphicsMap",
                             "GraphicsUnmap"}))
    return EntryClass::external_order;
  const bool shares = contains_any(stem, {"Import", "Export", "External", "NvSci", "GPUDirect"}) ||
                      starts_with_any(stem, {"Ipc", "Graphics", "GLRegister", "EventCreateFrom", "Multicast",
                                             "LogicalEndpoint", "MemGetHandleForAddressRange", "PointerSetAttribute"});
  return shares ? EntryClass::shares : EntryClass::opaque;
}

}  // namespace kerntime::wire
