// A stand-in for libcuda.so.1 with one card, for machines that have none. It
// loads any PTX, but runs only the kernel of record.ptx. Where the driver's manual
// leaves something undefined, it refuses. Package standin lists its settings.

#include "standin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// glibc has none of the _s functions that this check asks for.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling)
// The order of the parameters is CUDA's.
// NOLINTBEGIN(bugprone-easily-swappable-parameters)

enum { kMajor = 8, kMinor = 6, kMultiprocessors = 46, kVersion = 12090, kObjects = 4096, kAlignment = 256 };

typedef enum { kUnused, kAllocation, kPinned, kModule, kFunction, kStream, kEvent, kKinds } Kind;

// A handle is the address of its Object.
typedef struct Object {
  Kind kind;
  bool busy;      // Queued work uses it, and nobody has waited for that yet.
  bool runnable;  // A function is the kernel of record.ptx.
  char* data;     // An allocation's bytes, or a module's text.
  size_t size;    // Of an allocation, or of pinned memory.
  CUdeviceptr address;
  struct Object* module;  // Of a function.
  double recorded;        // When an event was, in milliseconds.
} Object;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Object objects[kObjects];
static int live[kKinds];
static size_t used;
// Addresses need more than 32 bits, and are never used twice.
static CUdeviceptr next_address = 0x7abc00000000;
static bool initialized;
static int references, pushes, injected;
static CUresult fault;  // Of a kernel. It lasts as long as the context.
static struct CUctx_st {
  char unused;
} primary;
static _Thread_local int depth;  // Of this thread's stack of contexts.

static double Setting(const char* name, double otherwise) {
  const char* text = getenv(name);
  return text && *text ? strtod(text, NULL) : otherwise;
}

static int Cards(void) { return Setting("STANDIN_CARDS", 1) > 0; }
static size_t Memory(void) { return (size_t)Setting("STANDIN_MEMORY", 8.0 * (1 << 30)); }

// Report keeps a file up to date, since a Go program exits without running destructors.
static void Report(void) {
  static int file = -1;
  const char* path = getenv("STANDIN_REPORT");
  if (!path || !*path) return;
  if (file < 0) file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  char line[128];
  int length =
      snprintf(line, sizeof line, "%9d %9d %9d %9d %9d %9d %9d %9d\n", live[kAllocation], live[kPinned],
               live[kModule], live[kStream], live[kEvent], references, pushes, injected);
  if (file < 0 || pwrite(file, line, length, 0) != length) abort();
}

typedef enum { kNothing, kInit, kContext } Needs;

static CUresult Admit(const char* call, Needs needs) {
  static int seen;
  const char* fail = getenv("STANDIN_FAIL");
  if (fail && strcmp(fail, call) == 0) {
    int turn = (int)Setting("STANDIN_FAIL_TURN", 0);
    if (++seen == turn || turn == 0) {
      injected++;
      return (CUresult)Setting("STANDIN_FAIL_STATUS", CUDA_ERROR_UNKNOWN);
    }
  }
  if (needs >= kInit && !initialized) return CUDA_ERROR_NOT_INITIALIZED;
  if (needs < kContext) return CUDA_SUCCESS;
  if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  return references == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : fault;
}

static void Leave(const CUresult* unused) {
  (void)unused;
  Report();
  pthread_mutex_unlock(&mutex);
}

// ENTER opens every call, and holds the mutex until it returns.
#define ENTER(needs)                                                       \
  pthread_mutex_lock(&mutex);                                              \
  __attribute__((cleanup(Leave))) CUresult entry = Admit(__func__, needs); \
  if (entry != CUDA_SUCCESS) return entry

// New takes the first free place, so handles are soon used again, as the driver's are.
static Object* New(Kind kind) {
  for (Object* o = objects; o < objects + kObjects; o++) {
    if (o->kind == kUnused) {
      *o = (Object){.kind = kind};
      live[kind]++;
      return o;
    }
  }
  abort();
}

static void Delete(Object* o) {
  live[o->kind]--;
  if (o->kind == kAllocation) used -= o->size;
  free(o->data);
  *o = (Object){.kind = kUnused};
}

static Object* Find(const void* handle, Kind kind) {
  uintptr_t offset = (uintptr_t)handle - (uintptr_t)objects;
  if (offset >= sizeof objects || offset % sizeof(Object) != 0) return NULL;
  Object* o = &objects[offset / sizeof(Object)];
  return o->kind == kind ? o : NULL;
}

// Holder returns the allocation that holds all of a range, if there is one.
static Object* Holder(CUdeviceptr address, size_t bytes) {
  for (Object* o = objects; o < objects + kObjects; o++) {
    CUdeviceptr offset = address - o->address;
    if (o->kind == kAllocation && offset < o->size && bytes <= o->size - offset) return o;
  }
  return NULL;
}

static Object* Pinned(const void* memory, size_t bytes) {
  for (Object* o = objects; o < objects + kObjects; o++) {
    uintptr_t offset = (uintptr_t)memory - (uintptr_t)o->data;
    if (o->kind == kPinned && offset < o->size && bytes <= o->size - offset) return o;
  }
  return NULL;
}

static bool IsStream(CUstream stream) { return !stream || Find(stream, kStream); }

static char* At(const Object* o, CUdeviceptr address) { return o->data + (address - o->address); }

static void Drain(void) {
  for (Object* o = objects; o < objects + kObjects; o++) o->busy = false;
}

// Devices.

CUresult cuInit(unsigned int flags) {
  ENTER(kNothing);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  initialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  ENTER(kNothing);
  *version = kVersion;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  ENTER(kInit);
  *count = Cards();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  ENTER(kInit);
  if (ordinal < 0 || ordinal >= Cards()) return CUDA_ERROR_INVALID_DEVICE;
  *device = 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  ENTER(kInit);
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  return length > 0 && snprintf(name, length, "Stand-in") > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  ENTER(kInit);
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      *value = kMultiprocessors;
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *value = kMajor;
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *value = kMinor;
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  ENTER(kInit);
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  *bytes = Memory();
  return CUDA_SUCCESS;
}

// Contexts.

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ENTER(kInit);
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  references++;
  *context = &primary;
  return CUDA_SUCCESS;
}

// Objects outlive the last reference, as they would if the context had another user.
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  ENTER(kInit);
  if (device != 0) return CUDA_ERROR_INVALID_DEVICE;
  if (references == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (--references == 0) fault = CUDA_SUCCESS;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ENTER(kInit);
  if (context != &primary) return CUDA_ERROR_INVALID_CONTEXT;
  depth++;
  pushes++;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  ENTER(kInit);
  if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  depth--;
  pushes--;
  if (context) *context = &primary;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  ENTER(kContext);
  Drain();
  return CUDA_SUCCESS;
}

// Memory.

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  ENTER(kContext);
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  char* data = bytes <= Memory() - used ? malloc(bytes) : NULL;
  if (!data) return CUDA_ERROR_OUT_OF_MEMORY;
  Object* o = New(kAllocation);
  o->data = memset(data, 0xcd, bytes);
  o->size = bytes;
  o->address = *address = next_address;
  next_address += (bytes / kAlignment + 2) * kAlignment;
  used += bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  ENTER(kContext);
  Object* o = Holder(address, 1);
  if (!o || o->address != address) return CUDA_ERROR_INVALID_VALUE;
  if (o->busy) return CUDA_ERROR_NOT_READY;
  Delete(o);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t* left, size_t* total) {
  ENTER(kContext);
  *total = Memory();
  *left = Memory() - used;
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned int flags) {
  ENTER(kContext);
  if (bytes == 0 || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  char* data = malloc(bytes);
  if (!data) return CUDA_ERROR_OUT_OF_MEMORY;
  Object* o = New(kPinned);
  *memory = o->data = data;
  o->size = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* memory) {
  ENTER(kContext);
  Object* o = Pinned(memory, 1);
  if (!o || o->data != memory) return CUDA_ERROR_INVALID_VALUE;
  if (o->busy) return CUDA_ERROR_NOT_READY;
  Delete(o);
  return CUDA_SUCCESS;
}

// The driver would take pageable memory too, but then the call could block.
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr dst, const void* src, size_t bytes, CUstream stream) {
  ENTER(kContext);
  Object *to = Holder(dst, bytes), *from = Pinned(src, bytes);
  if (!to || !from || !IsStream(stream)) return CUDA_ERROR_INVALID_VALUE;
  memcpy(At(to, dst), src, bytes);
  to->busy = from->busy = true;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void* dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER(kContext);
  Object *to = Pinned(dst, bytes), *from = Holder(src, bytes);
  if (!to || !from || !IsStream(stream)) return CUDA_ERROR_INVALID_VALUE;
  memcpy(dst, At(from, src), bytes);
  to->busy = from->busy = true;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER(kContext);
  Object *to = Holder(dst, bytes), *from = Holder(src, bytes);
  if (!to || !from || !IsStream(stream)) return CUDA_ERROR_INVALID_VALUE;
  memmove(At(to, dst), At(from, src), bytes);
  to->busy = from->busy = true;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char value, size_t bytes, CUstream stream) {
  ENTER(kContext);
  Object* o = Holder(dst, bytes);
  if (!o || !IsStream(stream)) return CUDA_ERROR_INVALID_VALUE;
  memset(At(o, dst), value, bytes);
  o->busy = true;
  return CUDA_SUCCESS;
}

// Kernels.

// Directive returns the number that follows prefix in ptx, or zero.
static double Directive(const char* ptx, const char* prefix) {
  const char* found = strstr(ptx, prefix);
  return found ? strtod(found + strlen(prefix), NULL) : 0;
}

static bool HasEntry(const char* ptx, const char* name) {
  char entry[256];
  return snprintf(entry, sizeof entry, ".entry %s(", name) > 0 && strstr(ptx, entry);
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned int count, CUjit_option* options,
                            void** values) {
  ENTER(kContext);
  char* log = NULL;
  size_t room = 0;
  for (unsigned int i = 0; i < count; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) {
      log = values[i];
    } else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      room = (uintptr_t)values[i];
      values[i] = NULL;  // It is an output too.
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  double version = Directive(image, ".version "), target = Directive(image, ".target sm_");
  if (version == 0 || target == 0) return CUDA_ERROR_INVALID_IMAGE;
  if (version > Setting("STANDIN_PTX", 8.8)) {
    if (log) (void)snprintf(log, room, "fatal: Unsupported .version %.1f\nassembly aborted\n", version);
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  if (target > 10 * kMajor + kMinor) {
    if (log) (void)snprintf(log, room, "fatal: Unsupported .target sm_%.0f\nassembly aborted\n", target);
    return CUDA_ERROR_INVALID_PTX;
  }
  char* text = strdup(image);
  if (!text) return CUDA_ERROR_OUT_OF_MEMORY;
  Object* o = New(kModule);
  o->data = text;
  *module = (CUmodule)o;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER(kContext);
  Object* m = Find(module, kModule);
  if (!m) return CUDA_ERROR_INVALID_HANDLE;
  if (!HasEntry(m->data, name)) return CUDA_ERROR_NOT_FOUND;
  Object* f = New(kFunction);
  f->module = m;
  f->runnable = strcmp(name, "record") == 0;
  *function = (CUfunction)f;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(kContext);
  Object* m = Find(module, kModule);
  if (!m) return CUDA_ERROR_INVALID_HANDLE;
  if (m->busy) return CUDA_ERROR_NOT_READY;
  for (Object* o = objects; o < objects + kObjects; o++) {
    if (o->module == m) Delete(o);
  }
  Delete(m);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z,
                        unsigned int block_x, unsigned int block_y, unsigned int block_z,
                        unsigned int shared_bytes, CUstream stream, void** params, void** extra) {
  ENTER(kContext);
  Object* f = Find(function, kFunction);
  if (!f || stream) return CUDA_ERROR_INVALID_HANDLE;
  uint64_t threads = (uint64_t)block_x * block_y * block_z;
  if (!grid_x || !grid_y || !grid_z || grid_x > INT32_MAX || grid_y > UINT16_MAX || grid_z > UINT16_MAX ||
      threads == 0 || threads > 1024 || shared_bytes || !params || extra) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (!f->runnable) return (CUresult)Setting("STANDIN_LAUNCH", CUDA_ERROR_NOT_SUPPORTED);
  struct {
    CUdeviceptr out;
    int32_t narrow;
    float real;
    int64_t wide;
    uint32_t sizes[6];
  } record = {*(CUdeviceptr*)params[0],
              *(int32_t*)params[1],
              *(float*)params[2],
              *(int64_t*)params[3],
              {grid_x, grid_y, grid_z, block_x, block_y, block_z}};
  Object* o = Holder(record.out, sizeof record);
  if (o) {
    memcpy(At(o, record.out), &record, sizeof record);
    o->busy = f->module->busy = true;
  } else {
    fault = CUDA_ERROR_ILLEGAL_ADDRESS;  // Only later calls report it.
  }
  return CUDA_SUCCESS;
}

// Streams and events.

CUresult cuStreamCreate(CUstream* stream, unsigned int flags) {
  ENTER(kContext);
  if (flags != CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  *stream = (CUstream)New(kStream);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned int flags) {
  ENTER(kContext);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return IsStream(stream) && Find(event, kEvent) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  ENTER(kContext);
  Object* s = Find(stream, kStream);
  if (!s) return CUDA_ERROR_INVALID_HANDLE;
  Delete(s);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned int flags) {
  ENTER(kContext);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  *event = (CUevent)New(kEvent);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(kContext);
  Object* e = Find(event, kEvent);
  if (!e || !IsStream(stream)) return CUDA_ERROR_INVALID_HANDLE;
  struct timespec now;
  if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) return CUDA_ERROR_UNKNOWN;
  e->recorded = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  e->busy = true;
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER(kContext);
  Object* e = Find(event, kEvent);
  if (!e) return CUDA_ERROR_INVALID_HANDLE;
  return e->busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(kContext);
  if (!Find(event, kEvent)) return CUDA_ERROR_INVALID_HANDLE;
  Drain();
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  ENTER(kContext);
  Object *from = Find(start, kEvent), *to = Find(end, kEvent);
  if (!from || !to || from->recorded == 0 || to->recorded == 0) return CUDA_ERROR_INVALID_HANDLE;
  if (from->busy || to->busy) return CUDA_ERROR_NOT_READY;
  *milliseconds = (float)(to->recorded - from->recorded);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
  ENTER(kContext);
  Object* e = Find(event, kEvent);
  if (!e) return CUDA_ERROR_INVALID_HANDLE;
  Delete(e);
  return CUDA_SUCCESS;
}

// NOLINTEND(bugprone-easily-swappable-parameters)
// NOLINTEND(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling)
