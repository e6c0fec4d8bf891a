scriptencoding utf-8
" A panel: a buffer, and the lines that the hub says it holds. The lines outlive the buffer, and restore it.

let s:panels = {}

function! piact#buffer#new(chat, kind, name, lines) abort
  return {'chat': a:chat, 'kind': a:kind, 'name': a:name, 'lines': a:lines, 'buffer': -1, 'tick': -1,
        \ 'draft': [''], 'languages': {}}
endfunction

" The panel's window in this tab, or 0.
function! piact#buffer#window(panel) abort
  return max([0, bufwinid(a:panel.buffer)])
endfunction

" Show the panel in the current window.
function! piact#buffer#enter(panel) abort
  if !bufexists(a:panel.buffer)
    let a:panel.buffer = bufadd(a:panel.name)
    call setbufvar(a:panel.buffer, '&swapfile', 0)
    call setbufvar(a:panel.buffer, '&modeline', 0)
    let s:panels[a:panel.buffer] = a:panel
    augroup piact_buffer
      execute printf('autocmd BufReadCmd <buffer=%d> ++nested call s:load()', a:panel.buffer)
      execute printf('autocmd BufWinEnter <buffer=%d> call s:dress()', a:panel.buffer)
      execute printf('autocmd BufUnload <buffer=%d> call s:unload(expand("<abuf>"))', a:panel.buffer)
    augroup END
  endif
  execute 'silent keepalt keepjumps hide buffer' a:panel.buffer
  if !exists('b:piact')  " it was loaded already
    call s:load()
  endif
  call s:dress()
  call piact#buffer#scroll(1)
endfunction

function! s:load() abort
  let b:piact = s:panels[bufnr()]
  setlocal buftype=nofile bufhidden=hide noswapfile nobuflisted nomodeline noreadonly undolevels=-1
  setlocal textwidth=0 formatoptions= noautoindent nosmartindent nocindent indentexpr=
  call piact#buffer#restore(b:piact)
  if b:piact.kind ==# 'chat'
    call piact#prompt#attach()
  endif
  " Last, so that the user's FileType settings and mappings win.
  setlocal filetype=piact
  call cursor(line('$'), v:maxcol)
endfunction

function! s:unload(buffer) abort
  let panel = s:panels[a:buffer]
  if panel.kind ==# 'chat'
    call piact#prompt#remember(panel)
  endif
endfunction

function! s:dress() abort
  let panel = s:panels[bufnr()]
  if get(w:, 'piact') is panel || &buftype !=# 'nofile'
    return
  endif
  let w:piact = panel
  call piact#fences#highlight()
  setlocal wrap linebreak breakindent nonumber norelativenumber nolist nospell nofoldenable nodiff
  setlocal signcolumn=no foldcolumn=0 colorcolumn= noscrollbind nocursorbind foldmethod=manual virtualedit=onemore
  setlocal conceallevel=2 concealcursor=
  if exists('+smoothscroll')  " or a paragraph that does not fit whole is not shown at all
    setlocal smoothscroll
  endif
  if has('nvim') || has('patch-9.0.0036')  " before that the option was global
    let &l:fillchars = &g:fillchars . (&g:fillchars ==# '' ? '' : ',') . 'eob: '
  endif
  let &l:statusline = panel.kind ==# 'chat'
        \ ? ' %{PiChatStatusText()} %=%{PiChatStatusUsage()} %<%{PiChatStatusModel()}' : ' pi thinking'
  if has('nvim') && &laststatus == 3  " only the current window has a status line
    let &l:winbar = &l:statusline
  endif
endfunction

function! piact#buffer#wipe(panel) abort
  if bufexists(a:panel.buffer)
    for window in win_findbuf(a:panel.buffer)
      call setwinvar(window, 'piact', {})
    endfor
    execute 'silent bwipeout!' a:panel.buffer
  endif
  call filter(s:panels, {_, panel -> panel isnot a:panel})
endfunction

" Replace `removed` lines (-1: all) after the first `start`.
function! piact#buffer#patch(panel, start, removed, lines) abort
  let size = len(a:panel.lines)
  let removed = a:removed < 0 ? size - a:start : a:removed
  " A window without focus follows the newest line, unless the user has scrolled away from it.
  let windows = map(win_findbuf(a:panel.buffer),
        \ {_, id -> [id, id != win_getid() && (!a:start || line('.', id) >= size || line('w$', id) >= size)]})
  if bufloaded(a:panel.buffer)
    if a:panel.kind ==# 'chat'
      call piact#prompt#guard(a:panel)
    endif
    " An empty buffer has one line all the same.
    call piact#buffer#write(a:panel, a:start, removed + (!size && a:panel.kind !=# 'chat'), a:lines)
  endif
  if removed
    call remove(a:panel.lines, a:start, a:start + removed - 1)
  endif
  call extend(a:panel.lines, a:lines, a:start)
  for [window, to_end] in windows
    noautocmd call win_execute(window, printf('call piact#buffer#scroll(%d)', to_end))
  endfor
endfunction

" winline() makes a window scroll to its cursor.
function! piact#buffer#scroll(to_end) abort
  if a:to_end && line('.') <= len(b:piact.lines)
    call cursor(line('$'), v:maxcol)
  endif
  call winline()
endfunction

function! piact#buffer#restore(panel) abort
  let lines = a:panel.lines + (a:panel.kind ==# 'chat' ? piact#prompt#lines(a:panel) : [])
  call piact#buffer#write(a:panel, 0, getbufinfo(a:panel.buffer)[0].linecount, lines)
endfunction

" Lines are changed in place where they can be, so that cursors and marks stay.
function! piact#buffer#write(panel, start, removed, lines) abort
  let [buffer, kept] = [a:panel.buffer, min([a:removed, len(a:lines)])]
  noautocmd call setbufvar(buffer, '&modifiable', 1)
  if kept
    call setbufline(buffer, a:start + 1, a:lines[: kept - 1])
  endif
  if len(a:lines) > kept
    call appendbufline(buffer, a:start + kept, a:lines[kept :])
  elseif a:removed > kept
    silent call deletebufline(buffer, a:start + kept + 1, a:start + a:removed)
  endif
  noautocmd call setbufvar(buffer, '&modifiable', a:panel.kind ==# 'chat')
  let a:panel.tick = getbufvar(buffer, 'changedtick')
endfunction
