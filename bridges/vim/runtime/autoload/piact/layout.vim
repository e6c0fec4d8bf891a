" Windows: where panels open, and how they keep out of the user's way.

function! piact#layout#watch() abort
  augroup piact_layout
    autocmd!
    " Windows may not be changed in the middle of the command that fires these.
    autocmd BufEnter,BufWinEnter,BufWinLeave,BufFilePost,WinClosed,TabEnter * call s:settle_soon()
    autocmd VimResized * call s:refit()
    autocmd QuitPre * ++nested call s:quitting()
    autocmd BufFilePre * ++nested if exists('g:SessionLoad') | call piact#session#make_way() | endif
  augroup END
endfunction

" Open a window on a panel, and stay in this one. Returns whether there was room.
function! piact#layout#show(panel) abort
  if piact#buffer#window(a:panel)
    return 1
  endif
  let [vertical, size] = s:size(a:panel)
  let [here, before] = [win_getid(), win_getid(winnr('#'))]
  " Panels share the chat's strip of the screen where a second strip would squeeze the file.
  let chat = get(filter(map(piact#chat#all(), 'piact#buffer#window(v:val.chat)'), 'v:val'), 0)
  let sharing = chat && (a:panel.kind ==# 'chat' || s:below() && winheight(chat) + size > &lines * 0.6)
  try
    if sharing
      noautocmd call win_gotoid(chat)
      execute 'keepalt belowright' (s:below() ? winwidth(0) / (a:panel.kind ==# 'chat' ? 2 : 3) . 'vsplit' : 'split')
    else
      execute 'keepalt botright' size . (vertical ? 'vsplit' : 'split')
    endif
  catch /:E36:/
    noautocmd call win_gotoid(here)
    call piact#ui#say('There is no room for another window. Close one, and try again.')
    return 0
  endtry
  call piact#buffer#enter(a:panel)
  execute 'setlocal' (vertical ? 'winfixwidth' : 'winfixheight')
  if &equalalways && !sharing  " a split of a given size takes it all from the nearest window
    wincmd =
  endif
  noautocmd call win_gotoid(before)
  call win_gotoid(here)
  return 1
endfunction

function! s:below() abort
  return index(['split', 'new'], piact#option('split')) >= 0
endfunction

" Whether the panel's strip is at the side, and its width or else its height.
function! s:size(panel) abort
  let vertical = a:panel.kind ==# 'chat' && !s:below()
  let room = vertical ? &columns : &lines
  let size = piact#option(a:panel.kind ==# 'chat' ? 'width' : 'thinking_height')
  let size = float2nr(size <= 0 ? room * 0.3 : size < 1 || size is 1.0 ? room * size : size)
  " The default size is most of a narrow screen's width, and more than most screens' height.
  let spare = !vertical ? 8 : exists('g:pi_chat_width') ? 20 : 40
  return [vertical, max([1, size > room - spare ? room / 2 : size])]
endfunction

function! s:refit() abort
  for window in filter(s:windows(), {_, id -> !empty(getwinvar(id, 'piact'))})
    let panel = getwinvar(window, 'piact')
    let [vertical, size] = s:size(panel)
    " A panel that has no strip of its own is left to Vim.
    if vertical ? winwidth(window) < &columns : panel.kind ==# 'chat' || winwidth(window) == &columns
      execute (vertical ? 'vertical' : '') win_id2win(window) . 'resize' size
    endif
  endfor
endfunction

function! piact#layout#hide(panel) abort
  while piact#buffer#window(a:panel) && len(filter(s:windows(), 'win_gettype(v:val) !=# "popup"')) > 1
    execute bufwinnr(a:panel.buffer) 'hide'
  endwhile
endfunction

" The window with the user's file: the latest one, or 0.
function! piact#layout#code_window() abort
  let windows = [win_getid(), get(t:, 'piact_code'), win_getid(winnr('#'))] + s:windows()
  return get(filter(windows, {_, id -> win_id2win(id) && s:is_for_files(id)}), 0)
endfunction

function! piact#layout#go_to_code() abort
  stopinsert
  if !win_gotoid(piact#layout#code_window())
    topleft vnew
  endif
endfunction

" Show a buffer where the user's files are. A diff that the user set up keeps its windows.
function! piact#layout#edit(buffer, position) abort
  let showing = filter(s:windows(), {_, id -> winbufnr(id) == a:buffer && s:is_for_files(id)})
  if !win_gotoid(get(showing, 0))
    call piact#layout#go_to_code()
    if &diff || (exists('+winfixbuf') && &winfixbuf)
      aboveleft new
    endif
    execute 'silent hide buffer' a:buffer
    let &buflisted = &buflisted || &buftype ==# ''
  endif
  normal! m'
  call cursor(a:position)
  normal! zv
endfunction

function! s:windows() abort
  return map(range(1, winnr('$')), 'win_getid(v:val)')
endfunction

function! s:is_panel(window) abort
  return !empty(getwinvar(a:window, 'piact')) || !empty(getbufvar(winbufnr(a:window), 'piact'))
endfunction

function! s:is_for_files(window) abort
  return !s:is_panel(a:window) && win_gettype(a:window) ==# '' && getwinvar(a:window, '&buftype') ==# ''
endfunction

function! s:settle_soon() abort
  call timer_stop(get(s:, 'timer', -1))
  let s:timer = timer_start(0, {-> s:settle()})
endfunction

function! s:settle() abort
  if getcmdwintype() ==# ''
    call map(s:windows(), 's:defend(v:val)')
  endif
  call piact#layout#follow()
  call map(piact#chat#all(), 'piact#chat#notice_windows(v:val)')
endfunction

" Note where the user is. Commands call this too, since no timer runs in `:edit b | PiOpen`.
function! piact#layout#follow() abort
  if s:is_for_files(win_getid())
    let t:piact_code = win_getid()
  endif
  call piact#context#track(piact#chat#current())
endfunction

" A file that was opened in a panel's window moves to the user's own. A window that the user lent is given back.
function! s:defend(window) abort
  let [panel, intruder] = [getwinvar(a:window, 'piact'), winbufnr(a:window)]
  if empty(panel) || intruder == panel.buffer
    return
  endif
  let ours = getwinvar(a:window, '&winfixwidth') || getwinvar(a:window, '&winfixheight')
  let movable = bufloaded(panel.buffer) && (ours || piact#layout#code_window()) && !piact#buffer#window(panel)
  call setwinvar(a:window, 'piact', {})
  if movable
    let [here, position] = [win_getid(), getcurpos(a:window)[1:2]]
    call win_gotoid(a:window)
    call piact#buffer#enter(panel)
    if empty(getbufvar(intruder, 'piact')) && bufexists(intruder)
      call piact#layout#edit(intruder, position)
    endif
    if here != a:window
      call win_gotoid(here)
    endif
  endif
endfunction

" Vim itself exits in spite of help, preview and floating windows.
function! s:quitting() abort
  if !piact#option('quit_with_last_window') || s:is_panel(win_getid()) || win_gettype() =~# 'popup\|command'
    return
  endif
  let others = filter(s:windows(), {_, id -> id != win_getid() && win_gettype(id) !~# 'popup\|preview'
        \ && getwinvar(id, '&buftype') !=# 'help'})
  let helpers = filter(copy(others), {_, id -> s:is_panel(id) || getbufvar(winbufnr(id), 'piact_form', 0)})
  if helpers == others && !empty(others)
    let s:quit = [win_getid(), filter(map(copy(others), 'getwinvar(v:val, "piact")'), '!empty(v:val)')]
    autocmd piact_layout SafeState * ++nested if mode() !~# '[cr]' | call s:undo_quit() | endif
    for window in others
      execute win_id2win(window) 'hide'
    endfor
  endif
endfunction

" Vim refuses to quit if there are unsaved changes.
function! s:undo_quit() abort
  autocmd! piact_layout SafeState
  let [window, panels] = s:quit
  if win_id2win(window)
    call map(copy(panels), 'piact#layout#show(v:val)')
  endif
endfunction
