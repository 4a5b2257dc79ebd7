// On a scenario's few rows, DuckDB spends a third of its time getting memory and giving
// it back. Its build for this platform has jemalloc in it, which this file puts to better use.

#include <cstddef>
#include <cstring>
#include <new>

extern "C" {
void *duckdb_je_malloc(std::size_t size);
void duckdb_je_free(void *block);
int __real_duckdb_je_mallctl(const char *name, void *old_value, std::size_t *old_size, void *new_value, std::size_t new_size);
}

// jemalloc reads its options from this variable. Goroutines move between threads, so all threads share
// one arena. It keeps its free pages, splits any of them for a new block, and caches blocks of a vector's size.
const char *duckdb_je_malloc_conf_2_conf_harder =
    "narenas:1,dirty_decay_ms:-1,lg_extent_max_active_fit:64,cache_oblivious:false,tcache_ncached_max:16384-32768:500";

// DuckDB takes only its large buffers from jemalloc. The many small objects of a plan
// come from operator new, which would otherwise use the C library's slower malloc.
void *operator new(std::size_t size) {
  void *block = duckdb_je_malloc(size);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  return block;
}

void operator delete(void *block) noexcept { duckdb_je_free(block); }
void operator delete(void *block, std::size_t) noexcept { duckdb_je_free(block); }

// DuckDB has jemalloc purge its free pages whenever it has freed a sixteenth of its memory limit.
// One statement on a wide table frees more, so the next would fault them all in again. The
// linker sends DuckDB's requests here, where those are dropped.
extern "C" int __wrap_duckdb_je_mallctl(const char *name, void *old_value, std::size_t *old_size, void *new_value, std::size_t new_size) {
  if (std::strstr(name, ".purge") != nullptr) {
    return 0;
  }
  return __real_duckdb_je_mallctl(name, old_value, old_size, new_value, new_size);
}
