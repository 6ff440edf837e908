//! The calls of Windows for which neither the standard library nor a well-kept crate has a safe form.

#![expect(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{FALSE, HANDLE, TRUE};
use windows_sys::Win32::Security::{TOKEN_DUPLICATE, TOKEN_IMPERSONATE, TOKEN_QUERY};
use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::Environment::{CreateEnvironmentBlock, DestroyEnvironmentBlock};
use windows_sys::Win32::System::JobObjects::{IsProcessInJob, JobObjectBasicProcessIdList, QueryInformationJobObject};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DETACHED_PROCESS,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, GetCurrentProcess, INFINITE,
    InitializeProcThreadAttributeList, OpenProcess, OpenProcessToken, PROC_THREAD_ATTRIBUTE_PARENT_PROCESS,
    PROCESS_CREATE_PROCESS, PROCESS_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, STARTUPINFOEXW,
    UpdateProcThreadAttribute, WaitForSingleObject,
};
use windows_sys::core::BOOL;

use crate::variables::Variables;

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn with_nul(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn open_process(pid: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointer.
    let process = unsafe { OpenProcess(access, FALSE, pid) };
    if process.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is open, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(process) })
}

/// The variables that the user would get by signing in now, each as `NAME=value`.
pub(crate) fn variables_at_sign_in() -> io::Result<Vec<String>> {
    let mut token: HANDLE = null_mut();
    let mut block: *mut c_void = null_mut();
    let mut entries = Vec::new();
    // SAFETY: `token` and `block` are used only after the call that fills them has succeeded. The block is a row of
    // strings that each end with NUL, of which the last is empty, and it is not read past that one.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        check(CreateEnvironmentBlock(&mut block, token.as_raw_handle(), FALSE))?;
        let mut entry = block.cast::<u16>();
        while *entry != 0 {
            let mut length = 0;
            while *entry.add(length) != 0 {
                length += 1;
            }
            entries.extend(String::from_utf16(std::slice::from_raw_parts(entry, length)));
            entry = entry.add(length + 1);
        }
        DestroyEnvironmentBlock(block);
    }
    Ok(entries)
}

/// The ids of the job's living processes, or of the first 1,024.
pub(crate) fn processes_in_job(job: BorrowedHandle<'_>) -> Vec<u32> {
    /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for more than one id.
    #[repr(C)]
    struct List {
        assigned: u32,
        listed: u32,
        pids: [usize; 1024],
    }
    let mut list = List { assigned: 0, listed: 0, pids: [0; _] };
    let size = size_of::<List>() as u32;
    // SAFETY: the call writes at most `size` bytes. If it fails for lack of room, it has still filled the list.
    unsafe {
        let list = (&raw mut list).cast();
        QueryInformationJobObject(job.as_raw_handle(), JobObjectBasicProcessIdList, list, size, null_mut());
    }
    list.pids.iter().take(list.listed as usize).map(|&pid| pid as u32).collect()
}

/// Whether the process belongs to any job.
pub fn is_in_job(pid: u32) -> io::Result<bool> {
    let process = open_process(pid, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let mut is_in_job = FALSE;
    // SAFETY: the handle is open, and the answer goes to a local variable.
    check(unsafe { IsProcessInJob(process.as_raw_handle(), null_mut(), &mut is_in_job) })?;
    Ok(is_in_job != FALSE)
}

/// Presses Ctrl-C in the console of that process, which reaches every process that shares the console.
///
/// The caller must have no console, and is left in that one. So this is for a process that does nothing else.
pub fn press_ctrl_c(pid: u32) -> io::Result<()> {
    // SAFETY: these calls take no pointer. With no handler, the second makes this process ignore the key.
    unsafe {
        check(AttachConsole(pid))?;
        check(SetConsoleCtrlHandler(None, TRUE))?;
        check(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0))
    }
}

/// A process inherits the setting to ignore Ctrl-C, and would pass it on to its servers. This clears it.
pub fn stop_ignoring_ctrl_c() {
    // SAFETY: the call takes no pointer.
    unsafe { SetConsoleCtrlHandler(None, FALSE) };
}

/// Which jobs a new process belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Jobs {
    /// Those of the process with this id, which counts as its parent.
    OfProcess(u32),
    /// Only those of this process that forbid leaving. This fails if the innermost does.
    BreakAway,
    /// Those of this process.
    Inherited,
}

/// Runs a program with no console and none of this process's handles, and waits for its end.
///
/// `std::process::Command` passes on every inheritable handle, and cannot name another parent. `arguments` are not
/// quoted.
pub fn run_detached(
    program: &Path,
    arguments: &str,
    folder: &Path,
    variables: &Variables,
    jobs: Jobs,
) -> io::Result<()> {
    // A path on Windows cannot contain a double quote.
    let mut command_line: Vec<u16> = "\"".encode_utf16().chain(program.as_os_str().encode_wide()).collect();
    command_line.extend(with_nul(format!("\" {arguments}")));
    let folder = with_nul(folder);
    let mut sorted_variables = Vec::from_iter(variables);
    sorted_variables.sort();
    let mut environment = Vec::new();
    for (name, value) in sorted_variables {
        environment.extend(with_nul(format!("{name}={value}")));
    }
    environment.extend([0, 0]);

    let mut flags = DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let mut parent = None;
    match jobs {
        Jobs::OfProcess(pid) => parent = Some(open_process(pid, PROCESS_CREATE_PROCESS)?),
        Jobs::BreakAway => flags |= CREATE_BREAKAWAY_FROM_JOB,
        Jobs::Inherited => {}
    }
    let parent_handle = parent.as_ref().map(AsRawHandle::as_raw_handle);
    let mut attributes = AttributeList::new()?;
    if let Some(handle) = &parent_handle {
        let attribute = PROC_THREAD_ATTRIBUTE_PARENT_PROCESS as usize;
        let value = std::ptr::from_ref(handle).cast();
        // SAFETY: the list has room for one attribute. It keeps the pointer, and `parent_handle` outlives the list.
        check(unsafe {
            UpdateProcThreadAttribute(
                attributes.pointer(),
                0,
                attribute,
                value,
                size_of::<HANDLE>(),
                null_mut(),
                null(),
            )
        })?;
    }

    let mut startup = STARTUPINFOEXW { lpAttributeList: attributes.pointer(), ..Default::default() };
    startup.StartupInfo.cb = size_of::<STARTUPINFOEXW>() as u32;
    let mut created = PROCESS_INFORMATION::default();
    // SAFETY: each string ends with NUL and outlives the call. After a success both handles are open and unowned.
    unsafe {
        check(CreateProcessW(
            null(),
            command_line.as_mut_ptr(),
            null(),
            null(),
            FALSE,
            flags,
            environment.as_ptr().cast(),
            folder.as_ptr(),
            (&raw const startup).cast(),
            &mut created,
        ))?;
        drop(OwnedHandle::from_raw_handle(created.hThread));
        let process = OwnedHandle::from_raw_handle(created.hProcess);
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
    }
    Ok(())
}

/// A list with room for one attribute of a new process. Its memory is made of words, as it holds pointers.
struct AttributeList(Vec<usize>);

impl AttributeList {
    fn new() -> io::Result<Self> {
        let mut bytes = 0;
        // SAFETY: with no list, the call only says how many bytes one needs.
        unsafe { InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut bytes) };
        let mut memory = vec![0; bytes.div_ceil(size_of::<usize>())];
        // SAFETY: the memory has that many bytes.
        check(unsafe { InitializeProcThreadAttributeList(memory.as_mut_ptr().cast(), 1, 0, &mut bytes) })?;
        Ok(Self(memory))
    }

    fn pointer(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }
}

impl Drop for AttributeList {
    fn drop(&mut self) {
        // SAFETY: `new` has initialized the list.
        unsafe { DeleteProcThreadAttributeList(self.pointer()) };
    }
}
