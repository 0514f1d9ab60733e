// The operations behind `node:sqlite`. A connection or a cursor goes by its address.
#include "node_server.h"

#include "program.h"

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// A request's first fields. A statement is named by its SQL, so JavaScript has nothing to free.
enum { FIELD_OPERATION, FIELD_CONNECTION, FIELD_SQL, FIELD_BIGINTS, FIELD_VALUES };

// Statements that are not in use, most recent first.
enum { IDLE_MAX = 32 };
static sqlite3_stmt *idle[IDLE_MAX];

typedef struct {
  Request request;
  sqlite3 *database;
  sqlite3_str *json;
} Job;

static void *address(const Request *request, size_t index) {
  return (void *)(uintptr_t)request_integer(request, index); // NOLINT(performance-no-int-to-ptr)
}

static int take_statement(const Job *job, sqlite3_stmt **statement) {
  const char *sql = request_text(&job->request, FIELD_SQL);
  for (size_t i = 0; i < IDLE_MAX; i++) {
    if (sqlite3_db_handle(idle[i]) != job->database || strcmp(sqlite3_sql(idle[i]), sql) != 0)
      continue;
    *statement = idle[i];
    idle[i] = NULL;
    return SQLITE_OK;
  }
  return sqlite3_prepare_v2(job->database, sql, -1, statement, NULL);
}

// Returns the error that its last step left, if any.
static int return_statement(sqlite3_stmt *statement) {
  int status = sqlite3_reset(statement);
  if (status) return sqlite3_finalize(statement), status;
  for (size_t i = 0; statement && i < IDLE_MAX; i++) {
    sqlite3_stmt *older = idle[i];
    idle[i] = statement;
    statement = older;
  }
  return sqlite3_finalize(statement);
}

// The request has a value for every parameter.
static int start_statement(const Job *job, sqlite3_stmt **statement) {
  int status = take_statement(job, statement);
  for (size_t i = FIELD_VALUES; !status && i < job->request.count; i++)
    status = field_bind(job->request.fields[i], *statement, (int)(i - FIELD_VALUES + 1));
  return status;
}

// Writes [rows, names], with up to `limit` rows. False once there are no more.
static bool write_rows(const Job *job, sqlite3_stmt *statement, size_t limit) {
  bool as_bigint = request_integer(&job->request, FIELD_BIGINTS);
  size_t count = 0;
  sqlite3_str_appendall(job->json, "[[");
  for (; count < limit && sqlite3_step(statement) == SQLITE_ROW; count++) {
    sqlite3_str_appendall(job->json, count ? ",[" : "[");
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      sqlite3_str_appendchar(job->json, i > 0, ',');
      json_value(job->json, sqlite3_column_value(statement, i), as_bigint);
    }
    sqlite3_str_appendchar(job->json, 1, ']');
  }
  sqlite3_str_appendall(job->json, "],[");
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    sqlite3_str_appendchar(job->json, i > 0, ',');
    json_string(job->json, sqlite3_column_name(statement, i), -1);
  }
  sqlite3_str_appendall(job->json, "]]");
  return count == limit;
}

static int query(Job *job, size_t limit) {
  sqlite3_stmt *statement;
  int status = start_statement(job, &statement);
  if (status) return status;
  write_rows(job, statement, limit);
  return return_statement(statement);
}

static int do_all(Job *job) { return query(job, SIZE_MAX); }
static int do_get(Job *job) { return query(job, 1); }

static int do_run(Job *job) {
  sqlite3_stmt *statement;
  int status = start_statement(job, &statement);
  if (status) return status;
  sqlite3_step(statement);
  status = return_statement(statement);
  sqlite3_str_appendf(job->json, "[%lld,\"%lld\"]", sqlite3_changes64(job->database),
                      sqlite3_last_insert_rowid(job->database));
  return status;
}

static int do_iterate(Job *job) {
  sqlite3_stmt *statement;
  int status = start_statement(job, &statement);
  sqlite3_str_appendf(job->json, "%u", statement);
  return status;
}

// In these two, the cursor stands in place of the SQL.
static int do_finish(Job *job) { return return_statement(address(&job->request, FIELD_SQL)); }
static int do_next(Job *job) {
  return write_rows(job, address(&job->request, FIELD_SQL), 1) ? SQLITE_OK : do_finish(job);
}

// Gives [its own SQL, the SQL with the values in it, the parameters' names, the columns].
static int do_describe(Job *job) {
  static const char *(*const facts[])(sqlite3_stmt *, int) = {
      sqlite3_column_origin_name, sqlite3_column_database_name, sqlite3_column_name,
      sqlite3_column_table_name, sqlite3_column_decltype};
  sqlite3_stmt *statement;
  int status = start_statement(job, &statement);
  if (status || !statement) return status;
  sqlite3_str *json = job->json;
  char *expanded = sqlite3_expanded_sql(statement);
  sqlite3_str_appendchar(json, 1, '[');
  json_string(json, sqlite3_sql(statement), -1);
  sqlite3_str_appendchar(json, 1, ',');
  json_string(json, expanded, -1);
  sqlite3_free(expanded);
  sqlite3_str_appendall(json, ",[");
  for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
    sqlite3_str_appendchar(json, i > 0, ',');
    json_string(json, sqlite3_bind_parameter_name(statement, i + 1), -1);
  }
  sqlite3_str_appendall(json, "],[");
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    for (size_t j = 0; j < sizeof facts / sizeof *facts; j++) {
      sqlite3_str_appendall(json, j ? "," : i ? ",[" : "[");
      json_string(json, facts[j](statement, i), -1);
    }
    sqlite3_str_appendchar(json, 1, ']');
  }
  sqlite3_str_appendall(json, "]]");
  return return_statement(statement);
}

static int do_exec(Job *job) {
  return sqlite3_exec(job->database, request_text(&job->request, FIELD_SQL), NULL, NULL, NULL);
}

// (path, read only, timeout, foreign keys, double-quoted strings, defensive)
static int do_open(Job *job) {
  static const int switches[] = {SQLITE_DBCONFIG_ENABLE_FKEY, SQLITE_DBCONFIG_DQS_DML,
                                 SQLITE_DBCONFIG_DQS_DDL, SQLITE_DBCONFIG_DEFENSIVE};
  static const size_t fields[] = {5, 6, 6, 7};
  const Request *request = &job->request;
  int mode = request_integer(request, 3) ? SQLITE_OPEN_READONLY
                                         : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  int status =
      sqlite3_open_v2(request_text(request, 2), &job->database, mode | SQLITE_OPEN_URI, NULL);
  if (status) {
    sqlite3_close(job->database);
    job->database = NULL;
    return status;
  }
  sqlite3_busy_timeout(job->database, (int)request_integer(request, 4));
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
    sqlite3_db_config(job->database, switches[i], (int)request_integer(request, fields[i]), NULL);
  sqlite3_str_appendf(job->json, "%u", (unsigned)(uintptr_t)job->database);
  return SQLITE_OK;
}

static int do_close(Job *job) {
  for (size_t i = 0; i < IDLE_MAX; i++) {
    if (sqlite3_db_handle(idle[i]) != job->database) continue;
    sqlite3_finalize(idle[i]);
    idle[i] = NULL;
  }
  return sqlite3_close_v2(job->database);
}

// (schema): gives [its file, whether a transaction is open].
static int do_state(Job *job) {
  sqlite3_str_appendchar(job->json, 1, '[');
  json_string(job->json, sqlite3_db_filename(job->database, request_text(&job->request, 2)), -1);
  sqlite3_str_appendall(job->json, sqlite3_get_autocommit(job->database) ? ",false]" : ",true]");
  return SQLITE_OK;
}

// (path, source schema, target schema): gives the number of pages.
static int do_backup(Job *job) {
  const Request *request = &job->request;
  sqlite3 *source = job->database, *target;
  job->database = NULL;
  int status = sqlite3_open(request_text(request, 2), &target);
  sqlite3_backup *backup = status ? NULL
                                  : sqlite3_backup_init(target, request_text(request, 4), source,
                                                        request_text(request, 3));
  if (backup) {
    status = sqlite3_backup_step(backup, -1);
    sqlite3_str_appendf(job->json, "%d", sqlite3_backup_pagecount(backup));
    sqlite3_backup_finish(backup);
  } else {
    status = sqlite3_errcode(target);
  }
  sqlite3_close(target);
  return status == SQLITE_DONE ? SQLITE_OK : status;
}

// Functions in JavaScript

static bool serve_until_answer(Request *answer);

static unsigned aggregate_number(sqlite3_context *context) {
  static unsigned count;
  unsigned *number = sqlite3_aggregate_context(context, sizeof *number);
  if (!number) errx(1, "out of memory");
  return *number ?: (*number = ++count);
}

// The call is [function, method, the aggregate's state, arguments...]. A function's number is odd
// if it takes BigInts.
static void call(sqlite3_context *context, const char *method, int count, sqlite3_value **values) {
  uintptr_t function = (uintptr_t)sqlite3_user_data(context);
  unsigned state = strcmp(method, "call") == 0 ? 0 : aggregate_number(context);
  sqlite3_str *json = sqlite3_str_new(NULL);
  sqlite3_str_appendf(json, "[%u,\"%s\",%u", (unsigned)function, method,
                      (unsigned)(uintptr_t)state);
  for (int i = 0; i < count; i++) {
    sqlite3_str_appendchar(json, 1, ',');
    json_value(json, values[i], function & 1);
  }
  sqlite3_str_appendchar(json, 1, ']');
  reply_send("call", json);
  Request answer;
  if (!serve_until_answer(&answer)) exit(0);
  if (strcmp(request_text(&answer, 0), "throw") == 0)
    sqlite3_result_error(context, "", -1);
  else if (answer.count > 1)
    field_return(answer.fields[1], context);
  request_free(&answer);
}

static void on_call(sqlite3_context *context, int count, sqlite3_value **values) {
  call(context, "call", count, values);
}
static void on_step(sqlite3_context *context, int count, sqlite3_value **values) {
  call(context, "step", count, values);
}
static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values) {
  call(context, "inverse", count, values);
}
static void on_value(sqlite3_context *context) { call(context, "value", 0, NULL); }
// A query that is abandoned ends its aggregates within a barrier, and has no use for their results.
static void on_final(sqlite3_context *context) {
  if (program_can_pause()) call(context, "final", 0, NULL);
}

// (name, number of arguments, flags, function, "scalar" or "aggregate" or "window")
static int do_function(Job *job) {
  const Request *request = &job->request;
  const char *name = request_text(request, 2), *kind = request_text(request, 6);
  int count = (int)request_integer(request, 3);
  int flags = SQLITE_UTF8 | (int)request_integer(request, 4);
  void *function = address(request, 5);
  if (strcmp(kind, "scalar") == 0)
    return sqlite3_create_function(job->database, name, count, flags, function, on_call, NULL,
                                   NULL);
  bool is_window = strcmp(kind, "window") == 0;
  return sqlite3_create_window_function(job->database, name, count, flags, function, on_step,
                                        on_final, is_window ? on_value : NULL,
                                        is_window ? on_inverse : NULL, NULL);
}

static const struct {
  const char *name;
  int (*run)(Job *);
} operations[] = {
    {"run", do_run},           {"get", do_get},       {"all", do_all},
    {"next", do_next},         {"exec", do_exec},     {"describe", do_describe},
    {"iterate", do_iterate},   {"finish", do_finish}, {"open", do_open},
    {"close", do_close},       {"state", do_state},   {"backup", do_backup},
    {"function", do_function},
};

// An error is [message, extended code, what the code means].
static void reply_error(const Job *job, int status) {
  bool is_known = job->database && (sqlite3_errcode(job->database) & 0xFF) == (status & 0xFF);
  if (is_known) status = sqlite3_extended_errcode(job->database);
  sqlite3_str_reset(job->json);
  sqlite3_str_appendchar(job->json, 1, '[');
  json_string(job->json, is_known ? sqlite3_errmsg(job->database) : sqlite3_errstr(status), -1);
  sqlite3_str_appendf(job->json, ",%d,\"%s\"]", status, sqlite3_errstr(status));
  reply_send("error", job->json);
}

// Serves requests until one is no operation, and gives that. False at the end of the input.
static bool serve_until_answer(Request *answer) {
  for (Job job; request_read(&job.request); request_free(&job.request)) {
    int (*run)(Job *) = NULL;
    for (size_t i = 0; !run && i < sizeof operations / sizeof *operations; i++)
      if (strcmp(operations[i].name, request_text(&job.request, FIELD_OPERATION)) == 0)
        run = operations[i].run;
    if (!run) {
      *answer = job.request;
      return true;
    }
    job.database = address(&job.request, FIELD_CONNECTION);
    job.json = sqlite3_str_new(NULL);
    int status = run(&job);
    if (status)
      reply_error(&job, status);
    else
      reply_send("value", job.json);
  }
  return false;
}

void node_serve(void) {
  Request stray;
  serve_until_answer(&stray);
}
