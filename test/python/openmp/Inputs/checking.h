// What the test programs need, without the headers that a bare target lacks.

int printf(const char *, ...);
int strcmp(const char *, const char *);

static int failures;

#define CHECK(condition)                                                       \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (void)(++failures, printf("line %d: %s\n", __LINE__, #condition)))

struct Test {
  const char *name;
  void (*run)(void);
};

/// Runs the tests that are named, and says of each whether it passed.
static int runTests(const struct Test *tests, int count, char **names) {
  for (; *names; ++names)
    for (int index = 0; index < count; ++index)
      if (!strcmp(*names, tests[index].name)) {
        int before = failures;
        tests[index].run();
        printf("%s %s\n", *names, failures == before ? "passed" : "failed");
      }
  return failures != 0;
}

#define TEST(name) {#name, name}
