// The built-in device's thread pool. It has a slot, with a thread, for each CPU core. A caller takes one slot for
// itself, offers its job to the threads of free slots, and works too. It never waits for a thread that has not begun.
// A slot that becomes free goes to a launch that is still short of threads.

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)
#define REPLACE(place, old, value) (LOAD(place) == (old) && __sync_bool_compare_and_swap(&(place), old, value))
#ifdef __x86_64__
#define PAUSE() __builtin_ia32_pause()
#else
#define PAUSE() __asm__ volatile("isb")
#endif

// Waking from sleep takes about as long as this many pauses, so a shorter wait is spent awake.
#define SPINS 2000

typedef struct {
    void *(*allocate)(size_t count, size_t size);
    int (*start_thread)(void *function, void *argument);  // -1 if it can't
    void *(*new_lock)(void);
    void (*free_lock)(void *lock);
    int (*acquire)(void *lock, int wait);
    void (*release)(void *lock);
} services;

typedef struct pool pool;

// Lets another thread end a launch.
enum { WAITING, RUNNING, OVER };
typedef struct { int stop, state; } control;

// Packed by runtime/native/context.py. The kernel's `launch` follows the buffers, and the last is its scratch.
typedef struct {
    pool *pool;
    void (*run)(void *const *buffers, const void *launch, int worker, int workers, const int *stop);
    control *control;
    int workers, buffer_count;
    void *buffers[];
} request;

typedef struct job {
    struct job *next;  // in the pool's list
    const request *request;
    const int *stop;
    int vacancies;  // threads that may still be offered it
    int joined;
    int active;     // threads that have an offer or are at work, counting the caller
    void *ended;    // a lock that the last of them releases, if the caller sleeps
} job;

#define FREE ((job *)0)
#define TAKEN ((job *)1)

typedef struct {
    job *job;  // FREE, TAKEN or a job on offer
    pool *pool;
    void *wakeup;
    int has_thread, asleep, core;
    char own_cache_line[92];
} slot;

struct pool {
    services os;
    int size, bound, started;
    int locked;  // guards `open`
    job *open;   // launches that may take more threads
    slot slots[];
};

#ifdef __linux__
int sched_getcpu(void);
int sched_setaffinity(int thread, size_t size, const ulong *cores);

static void bind_to(int core)
{
    ulong cores[64] = {0};
    if (core >= 64 * 64) return;
    cores[core / 64] = 1ul << core % 64;
    sched_setaffinity(0, sizeof(cores), cores);
}
#else
static int sched_getcpu(void) { return 0; }
static void bind_to(int core) {}
#endif

static slot *next_slot(pool *p, slot *s) { return s + 1 < p->slots + p->size ? s + 1 : p->slots; }

// `j` must stay alive: the calling thread is at work on it, or holds the list's lock.
static bool offer_to(job *j, slot *s)
{
    if (!LOAD(s->has_thread) || LOAD(s->job) != FREE || LOAD(j->vacancies) <= 0) return false;
    ADD(j->active, 1);
    if (ADD(j->vacancies, -1) >= 0 && REPLACE(s->job, FREE, j)) return true;
    ADD(j->vacancies, 1);
    ADD(j->active, -1);
    return false;
}

static void wake(slot *s)
{
    if (EXCHANGE(s->asleep, 0)) s->pool->os.release(s->wakeup);
}

// Waking a thread takes microseconds, so each thread wakes only two more.
static void offer(job *j, slot *from)
{
    pool *p = from->pool;
    int offered = 0;
    for (slot *s = next_slot(p, from); s != from && offered < 2 && LOAD(j->vacancies) > 0; s = next_slot(p, s))
        if (offer_to(j, s)) offered++, wake(s);
}

static void lock(pool *p)
{
    while (!REPLACE(p->locked, 0, 1)) PAUSE();
}

static void leave_slot(slot *s)
{
    pool *p = s->pool;
    STORE(s->job, FREE);
    if (!LOAD(p->open)) return;
    lock(p);
    job *j = p->open;
    while (j && !offer_to(j, s)) j = j->next;
    STORE(p->locked, 0);
    if (j) wake(s);
}

static void set_listed(pool *p, job *j, bool listed)
{
    lock(p);
    job **link = &p->open;
    while (*link && *link != j) link = &(*link)->next;
    STORE(*link, listed ? j : j->next);
    STORE(p->locked, 0);
}

// It returns when no block is left to take, so nobody else need come.
static void work(job *j, int worker)
{
    const request *r = j->request;
    r->run(r->buffers, r->buffers + r->buffer_count, worker, r->workers, j->stop);
    STORE(j->vacancies, INT_MIN / 2);
}

static job *accept_offer(slot *s)
{
    for (int spins = 0;; spins++) {
        job *j = LOAD(s->job);
        if (j > TAKEN && REPLACE(s->job, j, TAKEN)) return j;
        PAUSE();
        // If a caller has taken this slot it is using this core, so sleep at once.
        if (spins < SPINS && j != TAKEN) continue;
        STORE(s->asleep, 1);
        if (LOAD(s->job) <= TAKEN || !EXCHANGE(s->asleep, 0)) s->pool->os.acquire(s->wakeup, 1);
        spins = 0;
    }
}

NATIVE_EXPORT void serve(slot *s)
{
    if (s->pool->bound) bind_to(s->core);
    for (;;) {
        job *j = accept_offer(s);
        offer(j, s);
        work(j, ADD(j->joined, 1));
        if (ADD(j->active, -1) == 0) s->pool->os.release(j->ended);
        leave_slot(s);
    }
}

// Prefers the slot of the caller's own core. If none is free, the caller works alone.
static slot *take_slot(pool *p)
{
    slot *s = p->slots;
    const int core = p->bound ? sched_getcpu() : 0;
    while (p->bound && s->core < core && s + 1 < p->slots + p->size) s++;
    for (int i = 0; i < p->size; i++, s = next_slot(p, s))
        if (REPLACE(s->job, FREE, TAKEN)) return s;
    return 0;
}

static void wait_for_helpers(pool *p, job *j)
{
    for (int i = 0; i < p->size && LOAD(j->active) > 1; i++)
        if (REPLACE(p->slots[i].job, j, FREE)) ADD(j->active, -1);
    for (int spins = 0; LOAD(j->active) > 1; spins++) {
        PAUSE();
        if (spins < 2 * SPINS || !(j->ended = p->os.new_lock())) continue;
        p->os.acquire(j->ended, 1);
        if (ADD(j->active, -1)) p->os.acquire(j->ended, 1);
        p->os.release(j->ended);
        p->os.free_lock(j->ended);
        return;
    }
}

NATIVE_EXPORT void launch(const request *r)
{
    control own = {0, WAITING}, *c = r->control ? r->control : &own;
    if (!REPLACE(c->state, WAITING, RUNNING)) return;
    *(int *)r->buffers[r->buffer_count - 1] = 0;  // the blocks taken
    job j = {0, r, &c->stop, r->workers - 1, 0, 1, 0};
    slot *s = take_slot(r->pool);
    if (r->workers > 1) set_listed(r->pool, &j, true);
    if (s) offer(&j, s);
    work(&j, 0);
    if (r->workers > 1) set_listed(r->pool, &j, false);
    wait_for_helpers(r->pool, &j);
    if (s) leave_slot(s);
    STORE(c->state, OVER);
}

// When this returns, the launch has ended or will never begin. With `stop`, it ends early.
NATIVE_EXPORT void cancel(control *c, int stop)
{
    STORE(c->stop, stop);
    if (!REPLACE(c->state, WAITING, OVER))
        while (LOAD(c->state) != OVER) PAUSE();
}

// `cores` is null, or the core to bind each thread to, in rising order. The pool is never freed.
NATIVE_EXPORT pool *create(const services *os, int size, const int *cores)
{
    pool *p = os->allocate(1, sizeof(pool) + size * sizeof(slot));
    p->os = *os;
    p->size = size;
    p->bound = cores != 0;
    for (int i = 0; i < size; i++) {
        p->slots[i].pool = p;
        p->slots[i].core = cores ? cores[i] : 0;
    }
    return p;
}

// `function` is serve(), whose address Clang can't take in OpenCL.
NATIVE_EXPORT void start(pool *p, void *function)
{
    if (EXCHANGE(p->started, 1)) return;
    for (slot *s = p->slots; s < p->slots + p->size; s++) {
        if (!(s->wakeup = p->os.new_lock())) return;
        p->os.acquire(s->wakeup, 1);
        STORE(s->has_thread, p->os.start_thread(function, s) != -1);
    }
}
