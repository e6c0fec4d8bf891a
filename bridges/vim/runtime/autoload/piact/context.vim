" What the editor knows that a prompt may need. The hub puts it into words.

" The file that the user is looking at, or looked at last.
function! piact#context#file() abort
  let path = s:path(winbufnr(piact#layout#code_window()))
  return path ==# '' ? s:path(bufnr('#')) : path
endfunction

function! s:path(buffer) abort
  let name = a:buffer > 0 && getbufvar(a:buffer, '&buftype') ==# '' ? bufname(a:buffer) : ''
  return name ==# '' || name =~# '^\a[[:alnum:]+.-]*://' || isdirectory(name) ? '' : getbufinfo(a:buffer)[0].name
endfunction

" Only a move to another file counts, so :PiFile holds until then.
function! piact#context#track(chat) abort
  let path = s:path(winbufnr(piact#layout#code_window()))
  if empty(a:chat) || path ==# '' || path ==# a:chat.visited
    return
  endif
  let a:chat.visited = path
  if piact#option('track_files') && path !=# a:chat.file
    let a:chat.file = path
    if !piact#chat#has_stopped(a:chat)
      call piact#chat#request(a:chat, 'sync')
    endif
  endif
endfunction

" The loaded buffer of a file, or -1.
function! piact#context#buffer(path) abort
  let path = resolve(a:path)
  let found = filter(getbufinfo({'bufloaded': 1}), {_, buffer -> path !=# '' && resolve(buffer.name) ==# path})
  return empty(found) ? -1 : found[0].bufnr
endfunction

" The model reads the disk, so deal with unsaved changes in the context file, unless `text` is one of piact's own
" commands. Returns whether to go on and send.
function! piact#context#settle(chat, text) abort
  call piact#context#track(a:chat)
  if a:chat.file ==# ''
    let a:chat.file = piact#context#file()
  endif
  let buffer = piact#context#buffer(a:chat.file)
  let is_ours = index(map(copy(a:chat.commands), {_, c -> c[2] ? '/' . c[0] : 0}), matchstr(a:text, '^\S*')) >= 0
  if is_ours || !piact#option('context_file') || !getbufvar(buffer, '&modified', 0)
    return 1
  endif
  let name = strtrans(fnamemodify(a:chat.file, ':t'))
  let choice = piact#option('autosave_context') ? 1
        \ : confirm(name . ' has unsaved changes. Save them for pi?', "&Yes\n&No, pi uses the disk\n&Cancel", 1)
  redraw
  try
    if choice == 1
      call s:save(buffer)
    endif
  catch
    call piact#ui#say('Nothing was sent: ' . substitute(v:exception, '^Vim(\a*):', '', ''))
    return 0
  endtry
  return choice == 1 || choice == 2
endfunction

" The buffer may have no window, so it borrows one that no one sees.
function! s:save(buffer) abort
  if has('nvim')
    return luaeval('vim.api.nvim_buf_call(_A, function() vim.cmd("silent update") end)', a:buffer)
  endif
  let popup = empty(win_findbuf(a:buffer)) ? popup_create(a:buffer, {'hidden': 1}) : 0
  try
    call win_execute(popup ? popup : win_findbuf(a:buffer)[0], 'update')
  finally
    call piact#ui#close(popup)
  endtry
endfunction

function! piact#context#gather(chat, text, range) abort
  let window = piact#layout#code_window()
  let buffer = window ? winbufnr(window) : piact#context#buffer(a:chat.file)
  let found = {}
  if !empty(a:range)
    let found.range = s:excerpt(bufnr(), a:range[0], a:range[1])
  endif
  if a:text =~# '@quickfix'
    let found.quickfix = s:places(getqflist())
  endif
  if buffer > 0 && a:text =~# '@buffer'
    let found.buffer = s:excerpt(buffer, 1, '$')
  endif
  if a:text =~# '@selection'
    let found.selection = s:selection([bufnr(), winbufnr(win_getid(winnr('#'))), buffer])
  endif
  if buffer > 0 && a:text =~# '@diagnostics'
    " Vim has no diagnostics of its own: its linters fill the location list.
    let own = has('nvim') ? luaeval('vim.diagnostic.toqflist(vim.diagnostic.get(_A))', buffer) : []
    let found.diagnostics = s:places(empty(own) ? getloclist(window) : own)
  endif
  return found
endfunction

" The buffer that the user comes from may be no file's, such as a terminal.
function! s:selection(buffers) abort
  for buffer in filter(a:buffers, {_, buffer -> buffer > 0 && empty(getbufvar(buffer, 'piact'))})
    let ends = map(filter(getmarklist(buffer), {_, mark -> mark.mark =~# '[<>]'}), 'v:val.pos[1]')
    if !empty(ends) || getbufvar(buffer, '&buftype') ==# ''
      return empty(ends) ? v:null : s:excerpt(buffer, min(ends), max(ends))
    endif
  endfor
  return v:null
endfunction

function! s:excerpt(buffer, first, last) abort
  let path = s:path(a:buffer)
  return {'path': path ==# '' ? bufname(a:buffer) : path, 'filetype': getbufvar(a:buffer, '&filetype'),
        \ 'first': a:first, 'lines': getbufline(a:buffer, a:first, a:last)}
endfunction

function! s:places(entries) abort
  let levels = {'E': 'error: ', 'W': 'warning: ', 'I': 'info: ', 'N': 'hint: '}
  return map(a:entries, {_, entry -> {'path': s:path(entry.bufnr), 'line': entry.lnum,
        \ 'text': get(levels, toupper(entry.type), '') . entry.text}})
endfunction
