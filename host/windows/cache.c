// The cache's files, kept private by their owner and access list.
#include "engine/cache.h"
#include "base/os.h"

#include <windows.h>

#include <aclapi.h>
#include <sddl.h>

typedef union {
  TOKEN_USER token;
  char room[TOKEN_USER_MAX_SIZE];
} User;

FILE *cache_open(const char *path) {
  wchar_t *wide = os_wide_path(path);
  FILE *file = _wfopen(wide, L"rbN");
  free(wide);
  return file;
}

static PSID current_user(User *user) {
  HANDLE token;
  DWORD size;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return NULL;
  bool found = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
  CloseHandle(token);
  return found ? user->token.User.Sid : NULL;
}

// Administrators and the system can write anything, as root can.
static bool is_trusted(PSID account, PSID user) {
  return EqualSid(account, user) || IsWellKnownSid(account, WinLocalSystemSid) ||
         IsWellKnownSid(account, WinBuiltinAdministratorsSid);
}

static bool lets_others_write(ACCESS_ALLOWED_ACE *entry, PSID user) {
  const DWORD reading = FILE_GENERIC_READ | FILE_GENERIC_EXECUTE | GENERIC_READ | GENERIC_EXECUTE;
  if (entry->Header.AceType == ACCESS_DENIED_ACE_TYPE) return false;
  if (entry->Header.AceFlags & INHERIT_ONLY_ACE || !(entry->Mask & ~reading)) return false;
  if (entry->Header.AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
  return !is_trusted(&entry->SidStart, user) &&
         !IsWellKnownSid(&entry->SidStart, WinCreatorOwnerRightsSid);
}

static bool is_private(const wchar_t *path) {
  User storage;
  PSID user = current_user(&storage), owner;
  ACL *list;
  PSECURITY_DESCRIPTOR descriptor;
  if (!user || GetNamedSecurityInfoW(path, SE_FILE_OBJECT,
                                     OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner,
                                     NULL, &list, NULL, &descriptor) != ERROR_SUCCESS)
    return false;
  bool private = owner && list && is_trusted(owner, user);
  for (DWORD i = 0; private && i < list->AceCount; i++) {
    void *entry;
    private = GetAce(list, i, &entry) && !lets_others_write(entry, user);
  }
  LocalFree(descriptor);
  return private;
}

static bool has_private_folder(wchar_t *path) {
  wchar_t *slash = wcsrchr(path, L'\\');
  *slash = L'\0';
  bool private = is_private(path);
  *slash = L'\\';
  return private;
}

static FILETIME seal_of(uint64_t size) {
  int64_t ticks = (cache_seal(size) + INT64_C(11644473600)) * 10000000;
  return (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)};
}

static bool is_sealed(const wchar_t *path) {
  WIN32_FILE_ATTRIBUTE_DATA facts;
  if (!GetFileAttributesExW(path, GetFileExInfoStandard, &facts)) return false;
  FILETIME seal = seal_of((uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow);
  return !(facts.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) &&
         CompareFileTime(&facts.ftLastWriteTime, &seal) == 0;
}

bool cache_is_trusted(const char *path) {
  wchar_t *wide = os_wide_path(path);
  bool trusted = has_private_folder(wide) && is_private(wide) && is_sealed(wide);
  free(wide);
  return trusted;
}

// Full access for the user, and nothing inherited. LocalFree frees it.
static PSECURITY_DESCRIPTOR new_private_descriptor(void) {
  User storage;
  PSID user = current_user(&storage);
  char *name;
  if (!user || !ConvertSidToStringSidA(user, &name)) return NULL;
  Text rules = {0};
  text_printf(&rules, "D:P(A;OICI;FA;;;%s)", name);
  PSECURITY_DESCRIPTOR descriptor = NULL;
  ConvertStringSecurityDescriptorToSecurityDescriptorA(rules.data, SDDL_REVISION_1, &descriptor,
                                                       NULL);
  text_free(&rules);
  LocalFree(name);
  return descriptor;
}

static void make_folders(wchar_t *path, SECURITY_ATTRIBUTES *access) {
  for (wchar_t *slash = path; (slash = wcschr(slash + 1, L'\\'));) {
    *slash = L'\0';
    CreateDirectoryW(path, access);
    *slash = L'\\';
  }
}

static void remove_oldest_if_many(const char *path) {
  Text pattern = {0};
  text_printf(&pattern, "%.*s/*" CACHE_SUFFIX "*", (int)(strrchr(path, '/') - path), path);
  wchar_t *wide = os_wide_path(pattern.data);
  text_free(&pattern);
  WIN32_FIND_DATAW entry, oldest;
  HANDLE listing = FindFirstFileW(wide, &oldest);
  size_t count = 1;
  if (listing != INVALID_HANDLE_VALUE) {
    for (; FindNextFileW(listing, &entry); count++)
      if (CompareFileTime(&entry.ftCreationTime, &oldest.ftCreationTime) < 0) oldest = entry;
    FindClose(listing);
  }
  if (count > CACHE_FILES_KEPT) {
    wide = must(realloc(wide, wcslen(wide) * sizeof *wide + sizeof oldest.cFileName));
    memcpy(wcsrchr(wide, L'\\') + 1, oldest.cFileName, sizeof oldest.cFileName);
    DeleteFileW(wide);
  }
  free(wide);
}

static bool write_sealed(const wchar_t *path, SECURITY_ATTRIBUTES *access, AmlaBytes code) {
  HANDLE file = CreateFileW(path, GENERIC_WRITE, 0, access, CREATE_NEW, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) return false;
  FILETIME seal = seal_of(code.size);
  DWORD size;
  bool written = WriteFile(file, code.data, (DWORD)code.size, &size, NULL) && size == code.size &&
                 FlushFileBuffers(file) && SetFileTime(file, NULL, NULL, &seal);
  CloseHandle(file);
  return written;
}

bool cache_store(const char *path, AmlaBytes code) {
  SECURITY_ATTRIBUTES access = {sizeof access, new_private_descriptor(), false};
  if (!access.lpSecurityDescriptor) return false;
  unsigned tag;
  os_random(&tag, sizeof tag);
  Text name = {0};
  text_printf(&name, "%s.%08x", path, tag);
  wchar_t *scratch = os_wide_path(name.data), *final = os_wide_path(path);
  make_folders(final, &access);
  bool stored = has_private_folder(final) && write_sealed(scratch, &access, code) &&
                MoveFileExW(scratch, final, MOVEFILE_REPLACE_EXISTING);
  if (stored)
    remove_oldest_if_many(path);
  else
    DeleteFileW(scratch);
  free(scratch);
  free(final);
  text_free(&name);
  LocalFree(access.lpSecurityDescriptor);
  // A file in use cannot be replaced, as when another process has just stored the same one.
  return stored || cache_is_trusted(path);
}
