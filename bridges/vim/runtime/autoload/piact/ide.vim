" This editor's state file, from which /ide learns the file, cursor and selection. The format is pi-ide-context's.

let s:SECRET_FILES = expand('<sfile>:p:h:h:h:h:h:h') . '/actors/ide/secret-files.txt'
let s:MAX_SELECTION = 20000  " characters; more than piact sends, so that it sees the cut
let s:MAX_DIAGNOSTICS = 50
let s:FRESH_SECONDS = 60
let s:QUIET_MS = 200

let s:folder = (empty($XDG_RUNTIME_DIR) ? '/tmp' : $XDG_RUNTIME_DIR) . '/pi-ide'
let s:file = printf('%s/%d.json', s:folder, getpid())
let s:timer = -1
let s:buffer = {'file': v:null, 'name': '[No Name]'}  " as last seen in a file's window
let s:selected = {}
let s:tick = 0  " the buffer's, as the selection began

function! piact#ide#start() abort
  " A copy of the plugin outside piact lacks the list, and could not tell a secret.
  if !get(g:, 'piact_ide', 1) || !filereadable(s:SECRET_FILES)
    return
  endif
  " root can set any folder's mode, so ask whose it is. Not with system(), during which Vim loses keys.
  if filewritable('/') == 2 && isdirectory(s:folder) && (has('nvim') ? v:lua.vim.uv.fs_stat(s:folder).uid != 0
        \ : readdirex(fnamemodify(s:folder, ':h'), {entry -> entry.name ==# 'pi-ide'})[0].user !=# 'root')
    return
  endif
  let patterns = filter(readfile(s:SECRET_FILES), 'v:val !~# "^#"')
  let s:secret = s:any_of(filter(copy(patterns), 'v:val[0] !=# "!"'))
  let s:exempt = s:any_of(map(filter(patterns, 'v:val[0] ==# "!"'), 'v:val[1:]'))
  augroup piact_ide
    autocmd!
    autocmd CursorMoved,CursorMovedI,TextChanged,TextChangedI,BufEnter,DirChanged * call s:soon()
    autocmd BufReadPost,BufWritePost * call s:soon()
    autocmd ModeChanged [^vV\x16sS\x13]*:[vV\x16sS\x13]* let s:tick = b:changedtick | call s:soon()
    autocmd ModeChanged [vV\x16sS\x13]*:[^vV\x16sS\x13]* call s:end_selection()
    " At once: the next key may be typed in a chat.
    autocmd WinLeave,FocusLost,VimSuspend * call s:write()
    autocmd VimLeavePre * call timer_stop(s:timer) | call delete(s:file)
    if has('nvim')
      autocmd DiagnosticChanged * call s:soon()
    endif
  augroup END
  " The cursor may be in a chat by now.
  call map(reverse(gettabinfo(tabpagenr())[0].windows), 'win_execute(v:val, "call s:look()")')
  call s:write()
endfunction

function! s:soon() abort
  call timer_stop(s:timer)
  let s:timer = timer_start(s:QUIET_MS, function('s:write'))
endfunction

function! s:write(...) abort
  call s:look()
  let buffer = copy(s:buffer)
  if get(s:selected, 'file', '') is# buffer.file && localtime() - s:selected.at <= s:FRESH_SECONDS
        \ && call('getbufline', s:selected.range) ==# s:selected.lines
    call extend(buffer, s:selected.fields)
  endif
  let state = {'version': 1, 'pid': getpid(), 'cwd': getcwd(), 'timestamp': localtime(),
        \ 'app': has('nvim') ? 'nvim' : 'vim', 'argv': argv()[:9], 'active_buffer': buffer}
  " Only its owner can set a folder's mode, so this also keeps us out of another user's.
  silent! call mkdir(s:folder, 'p', 0o700)
  if getftype(s:folder) ==# 'dir' && setfperm(s:folder, 'rwx------')
    " Neovim will not encode a line that is not UTF-8, and a full disk is no reason to interrupt the user.
    try
      call writefile([json_encode(state)], s:file . '.tmp', 'S')
      call setfperm(s:file . '.tmp', 'rw-------')
      " Vim's own rename() deletes the old file first.
      call call(has('nvim') ? 's:nvim_rename' : 'rename', [s:file . '.tmp', s:file])
    catch /:E\%(474\|482\|80\):/
      let s:selected = {}
    endtry
  endif
endfunction

function! s:nvim_rename(from, to) abort
  call v:lua.os.rename(a:from, a:to)
endfunction

" A chat, a terminal or a file tree is not what the user is working on.
function! s:look() abort
  if &buftype !=# '' || isdirectory(@%) || @% =~# '^\a[[:alnum:]+.-]*://'
    return
  endif
  let file = expand('%:p')
  if mode() =~# "^[vV\<C-V>sS\<C-S>]"
    call s:select(tr(mode(), "sS\<C-S>", "vV\<C-V>"), getpos('v'), getpos('.'))
  endif
  let s:buffer = {'file': file ==# '' ? v:null : file, 'name': file ==# '' ? '[No Name]' : expand('%:t'),
        \ 'language': &filetype ==# '' ? v:null : &filetype, 'cursor': s:position(getpos('.')),
        \ 'selection': v:null, 'modified': &modified ? v:true : v:false, 'lines_total': line('$'),
        \ 'diagnostics': s:is_secret(file) ? [] : s:diagnostics()}
endfunction

" After d or c, the marks are on text that the user never selected.
function! s:end_selection() abort
  let s:selected = {}
  if b:changedtick == s:tick
    call s:select(visualmode(), getpos("'<"), getpos("'>"))
  endif
  call s:soon()
endfunction

function! s:select(kind, from, to) abort
  if &buftype !=# '' || @% ==# '' || !a:from[1]
    return
  endif
  let file = expand('%:p')
  let [start, end] = sort([a:from, a:to], {a, b -> a[1] == b[1] ? a[2] - b[2] : a[1] - b[1]})
  let range = [bufnr(), start[1], min([end[1], start[1] + s:MAX_SELECTION])]
  let s:selected = {'file': file, 'at': localtime(), 'range': range, 'lines': call('getbufline', range),
        \ 'fields': {'withheld_at': localtime()}}
  if !s:is_secret(file)
    if a:kind !=# 'v'  " a block gives its whole lines
      let [start[2], end[2]] = [1, max([1, len(getline(end[1]))])]
    endif
    let s:selected.fields = {'selection': {'start': s:position(start), 'end': s:position(end),
          \ 'text': s:text(start, end, a:kind ==# 'v' && &selection ==# 'exclusive'), 'selected_at': localtime()}}
  endif
endfunction

function! s:text(start, end, exclusive) abort
  let lines = copy(s:selected.lines)
  if len(lines) > a:end[1] - a:start[1]
    let lines[-1] = strpart(lines[-1], 0, a:end[2] - 1) . (a:exclusive ? '' : matchstr(lines[-1], '.', a:end[2] - 1))
  endif
  return strcharpart(strpart(join(lines, "\n"), a:start[2] - 1), 0, s:MAX_SELECTION)
endfunction

function! s:position(position) abort
  return {'line': a:position[1], 'column': a:position[2]}
endfunction

" Vim has no diagnostics of its own: its linters fill the location list.
function! s:diagnostics() abort
  let found = has('nvim') ? luaeval('package.loaded["vim.diagnostic"] and vim.diagnostic.toqflist(vim.diagnostic.get(0)) or {}') : []
  let found = empty(found) ? filter(getloclist(0), 'v:val.bufnr == bufnr() && v:val.type !=# ""') : found
  let names = {'E': 'error', 'W': 'warning', 'I': 'info'}
  call sort(found, {a, b -> abs(a.lnum - line('.')) - abs(b.lnum - line('.'))})
  return map(found[: s:MAX_DIAGNOSTICS - 1],
        \ {_, one -> {'line': one.lnum, 'severity': get(names, toupper(one.type), 'hint'), 'message': one.text}})
endfunction

function! s:is_secret(file) abort
  return !empty(filter([a:file, resolve(a:file)], {_, name -> name =~? s:secret && name !~? s:exempt}))
endfunction

function! s:any_of(patterns) abort
  return '/\%(' . substitute(escape(join(a:patterns, '\|'), '.~'), '\*', '[^/]*', 'g') . '\)$'
endfunction
