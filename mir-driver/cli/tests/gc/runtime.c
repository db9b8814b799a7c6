// The run-time system of `mir_testing::heap`, on LLVM's stack maps: a collector that moves every object at every call,
// and poisons the old copy. It prints the checksum of each program.

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { WORDS = 8, LINKS = 2, ARENA = 1 << 18, MAX_ROOTS = 4096 };
enum { DIRECT = 2, INDIRECT, CONSTANT, CONSTANT_INDEX };

typedef struct { uint8_t version, reserved[3]; uint32_t functions, constants, records; } Header;
typedef struct { uint64_t address, frame_bytes, records; } Function;
typedef struct { uint8_t kind, reserved; uint16_t size, reg, reserved2; int32_t offset; } Location;
typedef struct { uint64_t id; uint32_t offset; uint16_t flags, count; Location locations[]; } Record;
typedef struct Object { uint64_t words[WORDS]; struct Object *moved; } Object;

#if defined __x86_64__
enum { STACK_POINTER = 7, PUSHED = 8 };
#elif defined __aarch64__
enum { STACK_POINTER = 31, PUSHED = 0 };
#else
enum { STACK_POINTER = 1, PUSHED = 0 };
#endif

extern const Header __LLVM_StackMaps;
extern void (*const entries[])(void *, void *, uint64_t);

// No address is used twice in one program. The current objects are those from `first` to `next`.
static Object arena[ARENA], *first, *next;
static uint64_t checksum;

typedef struct {
  uint64_t *bases[MAX_ROOTS], *derived[MAX_ROOTS];
  int roots, frames, state_count;
  uint64_t state[3], caller_stack;
} Walk;

static const Function *functions(void) { return (const Function *)(&__LLVM_StackMaps + 1); }
static const uint64_t *constants(void) { return (const uint64_t *)(functions() + __LLVM_StackMaps.functions); }

static const Record *find_record(uint64_t return_address, const Function **owner) {
  const Record *record = (const Record *)(constants() + __LLVM_StackMaps.constants);
  for (*owner = functions(); *owner < functions() + __LLVM_StackMaps.functions; ++*owner)
    for (uint64_t index = 0; index < (*owner)->records; index++) {
      if ((*owner)->address + record->offset == return_address) return record;
      record = (const Record *)(((uintptr_t)(record->locations + record->count) + 7) / 8 * 8 + 8);
    }
  return NULL;
}

static uint64_t *place(const Location *location, struct _Unwind_Context *frame) {
  assert(location->kind == INDIRECT && location->size == 8);
  uint64_t base = location->reg == STACK_POINTER ? _Unwind_GetCFA(frame) : _Unwind_GetGR(frame, location->reg);
  return (uint64_t *)(base + location->offset);
}

static uint64_t value(const Location *location, struct _Unwind_Context *frame) {
  if (location->kind == CONSTANT) return location->offset;
  return location->kind == CONSTANT_INDEX ? constants()[location->offset] : *place(location, frame);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *data) {
  Walk *walk = data;
  assert(walk->caller_stack == 0 || walk->caller_stack == _Unwind_GetCFA(frame));
  walk->caller_stack = 0;
  const Function *function;
  const Record *record = find_record(_Unwind_GetIP(frame), &function);
  if (!record) return _URC_NO_REASON;
  if (function->frame_bytes != UINT64_MAX) walk->caller_stack = _Unwind_GetCFA(frame) + function->frame_bytes + PUSHED;
  int state_count = value(&record->locations[2], frame);
  if (walk->frames++ == 0)
    for (; walk->state_count < state_count; walk->state_count++)
      walk->state[walk->state_count] = value(&record->locations[3 + walk->state_count], frame);
  for (int index = 3 + state_count; index < record->count; index += 2) {
    assert(walk->roots < MAX_ROOTS);
    if (record->locations[index].kind == CONSTANT) continue;
    walk->bases[walk->roots] = place(&record->locations[index], frame);
    walk->derived[walk->roots++] = place(&record->locations[index + 1], frame);
  }
  return _URC_NO_REASON;
}

static Object *new_object(void) {
  assert(next < arena + ARENA);
  next->moved = NULL;
  return next++;
}

static uint64_t forward(uint64_t pointer, Object *end) {
  Object *old = (Object *)pointer;
  if (!old) return 0;
  assert(old >= first && old < end && (pointer - (uint64_t)arena) % sizeof(Object) == 0);
  if (!old->moved) memcpy((old->moved = new_object())->words, old->words, sizeof old->words);
  return (uint64_t)old->moved;
}

// Returns the newest frame's state as it was before.
static const Walk *collect(void) {
  static Walk walk;
  static uint64_t moved[MAX_ROOTS];
  walk.roots = walk.frames = walk.state_count = walk.caller_stack = 0;
  _Unwind_Backtrace(visit, &walk);
  assert(walk.frames > 0);
  Object *end = next;
  // A word may be listed twice, so all are read before any is written.
  for (int root = 0; root < walk.roots; root++)
    moved[root] = forward(*walk.bases[root], end) + (*walk.derived[root] - *walk.bases[root]);
  for (int root = 0; root < walk.roots; root++) *walk.derived[root] = moved[root];
  for (Object *object = end; object < next; object++)
    for (int link = 0; link < LINKS; link++) object->words[link] = forward(object->words[link], end);
  memset(first, 0xdd, (end - first) * sizeof(Object));
  first = end;
  return &walk;
}

Object *allocate(uint64_t number) {
  collect();
  Object *object = new_object();
  for (int index = 0; index < WORDS; index++) object->words[index] = index < LINKS ? (uint64_t)object : number + index;
  return object;
}

void poll(uint64_t number, Object *object) {
  const Walk *walk = collect();
  if (walk->state_count != 0)
    assert(walk->state[0] == 0x0123456789abcdef && walk->state[1] == number && walk->state[2] == (uint64_t)object);
}

typedef uint64_t N;
N spread(N a, N b, N c, N d, N e, N f, N g, N h, N i, N j, N k) {
  collect();
  return a + b + c + d + e + f + g + h + i + j + k;
}

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                 struct _Unwind_Exception *exception, struct _Unwind_Context *frame, void *data) {
  return _URC_NO_REASON;
}

// A forced unwinding runs each cleanup, and the program's first does not pass it on.
void throw_if_odd(uint64_t number) {
  static struct _Unwind_Exception exception;
  collect();
  if (number % 2 == 1) _Unwind_ForcedUnwind(&exception, go_on, NULL), abort();
}

void note(uint64_t number) { checksum = checksum * 31 + number; }
void *address_of_poll(void) { return poll; }

int main(void) {
  assert(__LLVM_StackMaps.version == 3);
  for (int program = 0; entries[program]; program++) {
    first = next = arena, checksum = 0;
    entries[program](NULL, NULL, 0);
    printf("%lu\n", checksum);
    fflush(stdout);
  }
}
