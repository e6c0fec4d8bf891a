" The one job, `piact vim --stdio`. bridges/vim/protocol.py describes what it carries.

let s:VERSION = 1
let s:inbox = []
let s:errors = []

function! piact#job#command() abort
  let command = get(g:, 'piact_command', 'piact')
  return type(command) == v:t_list ? command : [command]
endfunction

function! piact#job#send(request) abort
  if !exists('s:job') && !s:start()
    return
  endif
  " The job has the environment of its start, which :let or a direnv plugin may have changed since.
  let env = extend(map(copy(s:env), 'v:null'), environ())
  call filter(env, {name, value -> get(s:env, name) isnot# value})
  let request = extend(a:request, {'version': s:VERSION, 'env': env})
  " A job that has just died makes these fail, and its exit is reported next.
  if has('nvim')
    " Neovim's json_encode() refuses text that is not UTF-8.
    silent! call chansend(s:job, v:lua.vim.json.encode(request) . "\n")
  else
    silent! call ch_sendraw(s:job, json_encode(request) . "\n")
  endif
endfunction

function! s:start() abort
  let command = piact#job#command() + ['vim', '--stdio']
  if type(command[0]) != v:t_string || !executable(command[0])
    call s:apply([0, 'fail', printf('Cannot run %s. Install piact, or point g:piact_command at it.',
          \ string(command[0]))])
    return 0
  endif
  let [s:errors, s:env] = [[], environ()]
  " On exit the job gets no signal: the end of its input is how the hub learns that the user quit.
  if has('nvim')
    let s:job = jobstart(command, {'detach': 1, 'partial': '', 'on_stdout': function('s:split'),
          \ 'on_stderr': {_, lines -> extend(s:errors, lines)}, 'on_exit': {-> s:exited()}})
  else
    let s:job = job_start(command, {'mode': 'nl', 'noblock': 1, 'stoponexit': '',
          \ 'out_cb': {_, line -> s:receive([line])}, 'err_cb': {_, line -> add(s:errors, line)},
          \ 'close_cb': {-> s:exited()}})
  endif
  return 1
endfunction

function! s:split(job, pieces, event) abort dict
  let a:pieces[0] = self.partial . a:pieces[0]
  let self.partial = remove(a:pieces, -1)
  call s:receive(a:pieces)
endfunction

function! s:receive(lines) abort
  for line in a:lines
    if line[0] ==# '['
      call add(s:inbox, json_decode(line))
    else
      call add(s:errors, line)
    endif
  endfor
  call s:drain()
endfunction

" Calls wait while windows or text are locked, while a completion menu or a selection hangs on a chat's line, and
" while an autocommand runs, such as a formatter's, since ours would not.
function! s:drain() abort
  try
    while !empty(s:inbox) && getcmdwintype() . state('x') ==# ''
          \ && !(exists('b:piact') && (pumvisible() || mode() =~? "[vs\<C-V>\<C-S>]"))
      let message = remove(s:inbox, 0)
      call s:apply(message)
    endwhile
  catch /^Vim\%((\a\+)\)\=:E\%(523\|565\):/
    call insert(s:inbox, message)
  finally  " also after an error in one of the user's autocommands
    call timer_stop(get(s:, 'retry', -1))
    let s:retry = empty(s:inbox) ? -1 : timer_start(50, {-> s:drain()})
  endtry
endfunction

function! s:apply(message) abort
  let [id, name; arguments] = a:message
  for chat in filter(piact#chat#all(), {_, chat -> !id || chat.id == id})
    call call('piact#calls#' . name, [chat] + arguments)
  endfor
endfunction

function! s:exited() abort
  unlet! s:job
  if v:exiting isnot v:null
    return
  endif
  let words = trim(join(s:errors[-min([len(s:errors), 5]):]))
  " One that was killed is started again. One that complains, or keeps dying, waits for the user.
  if words ==# '' && (!exists('s:died') || reltimefloat(reltime(s:died)) > 5)
    let s:inbox += [[0, 'give_back'], [0, 'sync']]
  else
    call add(s:inbox, [0, 'fail', 'piact exited. ' . (words ==# '' ? '' : words . ' ') . ':PiOpen tries again.'])
  endif
  let s:died = reltime()
  call s:drain()
endfunction
